//! The text dump.
//!
//! ```text
//! 0:[f5<0.25] yes=1,no=2,missing=1,gain=32.5,cover=300
//!     1:leaf=0.75,cover=66
//!     2:leaf=-0.5,cover=234
//! ```

use std::fmt::{self, Write};

use hedgerow_core::data::Schema;

use super::formatting::{self, biases_and_weights};
use super::nodes::{Condition, Node, NodeKind, SplitNode, indent};

pub(super) fn tree(nodes: &[Node<'_>], out: &mut String) -> fmt::Result {
    for Node { id, depth, body, statistics } in nodes {
        // XGBoost does not indent a split on an indicator, whatever its depth.
        let is_indicator =
            matches!(body, NodeKind::Split(SplitNode { condition: Condition::Present, .. }));
        write!(out, "{}{id}:", indent("\t", if is_indicator { 0 } else { *depth }))?;
        match body {
            NodeKind::Leaf(_) => out.push_str(&body.label(formatting::escaped)),
            NodeKind::Split(SplitNode { yes, no, missing, .. }) => {
                write!(out, "[{}] yes={yes},no={no}", body.label(formatting::escaped))?;
                if !is_indicator {
                    write!(out, ",missing={missing}")?;
                }
            }
        }
        for &(name, value) in statistics {
            write!(out, ",{name}={}", formatting::full(value))?;
        }
        out.push('\n');
    }
    Ok(())
}

pub(super) fn linear(coefficients: &[Vec<f32>], schema: &Schema) -> String {
    let [biases, weights] = biases_and_weights(coefficients, schema)
        .map(|numbers| numbers.map(|x| x + "\n").collect::<String>());
    format!("bias:\n{biases}weight:\n{weights}")
}
