//! Prints an objective's formula as WGSL, over the floats of `ieee.wgsl`.
//!
//! Constants are read from a table, so that one compiled kernel serves every value of a parameter.

use hedgerow_core::formula::{Formula, Op};

/// The function `write_gradients` of `gradients.wgsl`.
pub(crate) fn print(formula: &Formula) -> String {
    let ops = formula.ops();
    // A loop over the outputs, which evaluates the first `n_ops` and then runs one statement more.
    let for_each_output = |n_ops: usize, last: String| {
        let values =
            (0..n_ops).filter_map(|idx| Some(format!("let v{idx} = {};\n", value(ops, idx)?)));
        format!(
            "for (var output = 0u; output < header.n_outputs; output++) {{\n\
             let place = output * header.n_rows + row;\n{}{last}\n}}\n",
            values.collect::<String>()
        )
    };
    let mut body = String::new();
    for (idx, op) in ops.iter().enumerate() {
        body += &match *op {
            Op::MaxOverOutputs(a) => {
                let step = format!("v{idx} = select(v{idx}, v{a}, is_below(v{idx}, v{a}));");
                format!("var v{idx} = SIGN | INFINITY;\n{}", for_each_output(a + 1, step))
            }
            Op::SumOverOutputs(a) => {
                let step = for_each_output(a + 1, format!("sum{idx} = add_term(sum{idx}, v{a});"));
                format!("var sum{idx} = Sum();\n{step}let v{idx} = float_of(sum{idx});\n")
            }
            _ => continue,
        };
    }
    let [g, h] = formula.results();
    body += &for_each_output(ops.len(), format!("pairs[place] = vec2(v{g}, v{h});"));
    format!("fn write_gradients(row: u32) {{\n{body}}}\n")
}

/// The table of `constants` that the printed function reads.
pub(crate) fn constants(formula: &Formula) -> Vec<f32> {
    let constant = |op: &Op| if let Op::Constant(value) = *op { value } else { 0.0 };
    formula.ops().iter().map(constant).collect()
}

/// How many times the printed function goes through a row's outputs.
pub(crate) fn n_loops(formula: &Formula) -> usize {
    1 + (0..formula.ops().len()).filter(|&idx| value(formula.ops(), idx).is_none()).count()
}

/// The expression for one operation, unless it needs a loop of its own.
fn value(ops: &[Op], idx: usize) -> Option<String> {
    Some(match ops[idx] {
        Op::Margin => "margins[place]".to_owned(),
        Op::Label => "labels[output * header.label_stride + row]".to_owned(),
        Op::Output => "rounded(0u, output, 0)".to_owned(),
        Op::Constant(_) => format!("constants[{idx}]"),
        Op::Neg(a) => format!("v{a} ^ SIGN"),
        Op::Add(a, b) => format!("add(v{a}, v{b})"),
        Op::Sub(a, b) => format!("sub(v{a}, v{b})"),
        Op::Mul(a, b) => format!("mul(v{a}, v{b})"),
        Op::Div(a, b) => format!("div(v{a}, v{b})"),
        Op::Below(a, b) => format!("is_below(v{a}, v{b})"),
        Op::Equal(a, b) => format!("equals(v{a}, v{b})"),
        Op::Select(condition, a, b) => format!("select(v{b}, v{a}, v{condition})"),
        Op::TwoToTheLowBits(a) => format!("(v{a} << 23u) + ONE"),
        Op::MaxOverOutputs(_) | Op::SumOverOutputs(_) => return None,
    })
}

#[cfg(test)]
mod tests;
