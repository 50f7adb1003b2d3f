//! Expresses an objective's inverse link, from margins to predictions, as ONNX operators.
//!
//! The link is identified by running the objective on sample margins, and not by its name. So a
//! third party's objective can be exported too, if it uses one of the known links.

use hedgerow_core::math::{self, MinMax, libm};
use hedgerow_core::plugin::SavedObjective;

use super::proto::{Attribute, FLOAT, Graph};

/// The range outside which [`math::exp`] saturates.
const EXP_RANGE: [f32; 2] = [-86.9, 88.3];
/// The least difference between consecutive outputs of [`Transform::Chain`].
const MIN_GAP: f32 = 1e-6;
/// Sample margins of many sizes, unsorted. Their count is prime, so that rows of any width differ.
const PROBES: [f32; 17] = [
    0.3, -1.7, 0.0, 4.5, -0.01, 1e-4, -9.0, 25.0, 0.8, -60.0, 2.2, 80.0, -0.6, 1e4, -1e8, 1e30,
    -3.0,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Transform {
    Identity,
    Sigmoid,
    Exp,
    /// 1 above zero, and otherwise 0.
    Step,
    Softmax,
    Sort,
    /// Each output after the first is the previous output plus the softplus of its own margin.
    Chain,
    /// The position of the first largest margin.
    Argmax,
}

impl Transform {
    /// Identifies the transform of `objective`, or returns `None` if it is not a known one.
    pub(super) fn of(objective: &dyn SavedObjective, n_outputs: usize) -> Option<Self> {
        use Transform::{Argmax, Chain, Exp, Identity, Sigmoid, Softmax, Sort, Step};
        if objective.predicts_class() {
            return Some(if n_outputs > 1 { Argmax } else { Step });
        }
        let margins: Vec<f32> = PROBES.into_iter().cycle().take(PROBES.len() * n_outputs).collect();
        let mut expected = margins.clone();
        objective.transform(&mut expected, n_outputs);
        [Identity, Sigmoid, Exp, Step, Softmax, Sort, Chain].into_iter().find(|transform| {
            let mut values = margins.clone();
            values.chunks_mut(n_outputs).for_each(|row| transform.apply(row));
            values.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= 1e-5 * b.abs().larger(1e-3))
        })
    }

    fn apply(self, row: &mut [f32]) {
        let each = |row: &mut [f32], map: &dyn Fn(f32) -> f32| {
            row.iter_mut().for_each(|value| *value = map(*value));
        };
        match self {
            Self::Identity | Self::Argmax => {}
            Self::Sigmoid => each(row, &math::sigmoid),
            Self::Exp => each(row, &math::exp),
            Self::Step => each(row, &|margin| f32::from(margin > 0.0)),
            Self::Softmax => {
                let largest = row.iter().copied().fold(f32::MIN, f32::larger);
                each(row, &|margin| math::exp(margin - largest));
                let total = row.iter().copied().map(f64::from).sum::<f64>() as f32;
                each(row, &|power| power / total);
            }
            Self::Sort => row.sort_by(f32::total_cmp),
            Self::Chain => {
                for idx in 1..row.len() {
                    let softplus = row[idx].larger(0.0) + libm::log1pf(math::exp(-row[idx].abs()));
                    row[idx] = row[idx - 1] + (MIN_GAP + softplus);
                }
            }
        }
    }

    /// Adds the predictions for `margins` to the graph.
    pub(super) fn add_to(self, graph: &mut Graph, margins: &str, n_outputs: usize) -> String {
        match self {
            Self::Identity => margins.to_owned(),
            Self::Sigmoid => graph.apply("Sigmoid", &[margins]),
            Self::Softmax => graph.apply("Softmax", &[margins]),
            Self::Exp => {
                let [low, high] = EXP_RANGE.map(|end| graph.float(end));
                let clipped = graph.apply("Clip", &[margins, &low, &high]);
                graph.apply("Exp", &[&clipped])
            }
            Self::Step => {
                let zero = graph.float(0.0);
                let is_above = graph.apply("Greater", &[margins, &zero]);
                graph.cast(&is_above, FLOAT)
            }
            Self::Argmax => {
                let class = graph.apply_with("ArgMax", &[margins], vec![Attribute::int("axis", 1)]);
                graph.cast(&class, FLOAT)
            }
            Self::Sort => {
                let all = graph.integers(&[1], vec![n_outputs as i64]);
                let ascending = vec![Attribute::int("largest", 0)];
                let sorted = graph.apply_with("TopK", &[margins, &all], ascending);
                graph.amend(|node| node.output.push("sorted_positions".into()));
                sorted
            }
            Self::Chain => {
                let positions =
                    graph.floats(&[n_outputs], (0..n_outputs).map(|x| x as f32).collect());
                let (zero, min_gap) = (graph.float(0.0), graph.float(MIN_GAP));
                let is_later = graph.apply("Greater", &[&positions, &zero]);
                let softplus = graph.apply("Softplus", &[margins]);
                let gaps = graph.apply("Add", &[&softplus, &min_gap]);
                let steps = graph.apply("Where", &[&is_later, &gaps, margins]);
                let axis = graph.integers(&[], vec![1]);
                graph.apply("CumSum", &[&steps, &axis])
            }
        }
    }
}
