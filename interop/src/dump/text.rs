//! The text dump.
//!
//! ```text
//! 0:[f5<0.25] yes=1,no=2,missing=1,gain=32.5,cover=300
//!     1:leaf=0.75,cover=66
//!     2:leaf=-0.5,cover=234
//! ```

use std::fmt::{self, Write};

use super::nodes::{Body, Node, Question, Test, indent};
use super::{biases_and_weights, spelling};

pub(super) fn tree(nodes: &[Node<'_>], out: &mut String) -> fmt::Result {
    for Node { id, depth, body, statistics } in nodes {
        // XGBoost starts an indicator's line at the margin, whatever its depth.
        let is_indicator = matches!(body, Body::Split(Question { test: Test::Present, .. }));
        write!(out, "{}{id}:", indent("\t", if is_indicator { 0 } else { *depth }))?;
        match body {
            Body::Leaf(_) => out.push_str(&body.label()),
            Body::Split(Question { yes, no, missing, .. }) => {
                write!(out, "[{}] yes={yes},no={no}", body.label())?;
                if !is_indicator {
                    write!(out, ",missing={missing}")?;
                }
            }
        }
        for &(name, value) in statistics {
            write!(out, ",{name}={}", spelling::full(value))?;
        }
        out.push('\n');
    }
    Ok(())
}

pub(super) fn linear(coefficients: &[Vec<f32>]) -> String {
    let lines = |numbers: Vec<String>| numbers.into_iter().map(|x| x + "\n").collect::<String>();
    let [biases, weights] = biases_and_weights(coefficients).map(lines);
    format!("bias:\n{biases}weight:\n{weights}")
}
