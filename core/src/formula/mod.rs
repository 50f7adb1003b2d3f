//! An objective's derivatives as a list of operations, which a device can run to the CPU's bits.
//!
//! Write the derivatives once, for any [`Number`]. The CPU calls that function with `f32`, and
//! [`Formula::new`] calls it with [`Term`]s, which record what it does.
//!
//! ```
//! use hedgerow_core::formula::Formula;
//! use hedgerow_core::math::{Number, exp};
//!
//! fn poisson<N: Number>(margin: N, label: N) -> [N; 2] {
//!     [exp(margin) - label, exp(margin)]
//! }
//! let formula = Formula::new(|row| poisson(row.margin, row.label));
//! assert_eq!(formula.evaluate(&[0.5], &[2.0]), [poisson(0.5, 2.0).into()]);
//! ```

mod op;
mod term;

use crate::gradients::GradientPair;
use crate::math::Number;
pub use op::Op;
use term::Recording;
pub use term::{Condition, Term};

/// What a formula may read, for one output of one row.
#[derive(Clone, Copy, Debug)]
pub struct Inputs<'a> {
    /// The output's margin.
    pub margin: Term<'a>,
    /// The output's label, or the row's if it has only one.
    pub label: Term<'a>,
    /// The output's number, from 0.
    pub output: Term<'a>,
    ops: &'a Recording,
}

impl<'a> Inputs<'a> {
    /// The largest value that `term` has for any output of the row, leaving out NaN.
    pub fn max_over_outputs(self, term: Term<'a>) -> Term<'a> {
        Term::of(Op::MaxOverOutputs(term.place_in(self.ops)), self.ops)
    }

    /// The sum of `term` over the row's outputs, taken in their order in 64 bits and then rounded.
    pub fn sum_over_outputs(self, term: Term<'a>) -> Term<'a> {
        Term::of(Op::SumOverOutputs(term.place_in(self.ops)), self.ops)
    }
}

/// The gradient and the hessian of one output of one row, before any weight.
#[derive(Clone, Debug)]
pub struct Formula {
    ops: Vec<Op>,
    results: [usize; 2],
}

impl Formula {
    /// Records how `derivatives` gives the gradient and the hessian.
    pub fn new(derivatives: impl for<'a> FnOnce(Inputs<'a>) -> [Term<'a>; 2]) -> Self {
        let ops = Recording::default();
        let [margin, label, output] =
            [Op::Margin, Op::Label, Op::Output].map(|op| Term::of(op, &ops));
        let results = derivatives(Inputs { margin, label, output, ops: &ops })
            .map(|term| term.place_in(&ops));
        Self { ops: ops.into_inner(), results }
    }

    /// The operations. Each names earlier ones by their positions.
    pub fn ops(&self) -> &[Op] {
        &self.ops
    }

    /// The positions of the gradient and the hessian among the operations.
    pub fn results(&self) -> [usize; 2] {
        self.results
    }

    /// The derivatives of each output of one row. It is slow, and serves to test against.
    pub fn evaluate(&self, margins: &[f32], labels: &[f32]) -> Vec<GradientPair> {
        // For each operation, its value for each output. A condition is 0 or 1.
        let mut values: Vec<Vec<f32>> = Vec::new();
        for &op in &self.ops {
            let value_for = |output: usize| {
                let at = |place: usize| values[place][output];
                match op {
                    Op::Margin => margins[output],
                    Op::Label => labels.get(output).or(labels.first()).map_or(f32::NAN, |&y| y),
                    Op::Output => output as f32,
                    Op::Constant(value) => value,
                    Op::Neg(a) => -at(a),
                    Op::Add(a, b) => at(a) + at(b),
                    Op::Sub(a, b) => at(a) - at(b),
                    Op::Mul(a, b) => at(a) * at(b),
                    Op::Div(a, b) => at(a) / at(b),
                    Op::Below(a, b) => (at(a) < at(b)).into(),
                    Op::Equal(a, b) => (at(a) == at(b)).into(),
                    Op::Select(condition, a, b) => f32::select(at(condition) == 1.0, at(a), at(b)),
                    Op::TwoToTheLowBits(a) => at(a).two_to_the_low_bits(),
                    Op::MaxOverOutputs(a) => {
                        values[a].iter().fold(f32::NEG_INFINITY, |most, x| x.at_least(most))
                    }
                    Op::SumOverOutputs(a) => {
                        values[a].iter().fold(0.0, |sum, &x| sum + f64::from(x)) as f32
                    }
                }
            };
            values.push((0..margins.len()).map(value_for).collect());
        }
        (0..margins.len())
            .map(|output| self.results.map(|place| values[place][output]).into())
            .collect()
    }
}
