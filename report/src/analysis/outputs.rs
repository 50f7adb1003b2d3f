//! Chooses which of a model's outputs are plotted, when it has too many for one page.

use hedgerow::{Model, Task};

use super::input::AnalysisInput;
use super::names;
use super::stats::top_k;

/// The number of series colours in the style sheet.
const MAX_OUTPUTS: usize = 6;

/// The outputs that have plots of their own. Each keeps one colour throughout the page.
pub(crate) struct ShownOutputs {
    /// The shown outputs' indices in the model, ascending.
    pub(super) shown: Vec<usize>,
    pub(crate) names: Vec<String>,
    pub(crate) n_others: usize,
}

impl ShownOutputs {
    /// Chooses the commonest classes in the labels, or else the first outputs.
    pub(super) fn of(model: &Model, labelled: Option<AnalysisInput<'_>>) -> Self {
        let mut shown = match labelled.filter(|_| model.objective().task() == Task::Multiclass) {
            Some(input) => top_k(&input.class_weights(), MAX_OUTPUTS),
            None => (0..model.n_outputs().min(MAX_OUTPUTS)).collect(),
        };
        shown.sort_unstable();
        let names = shown.iter().map(|&output_idx| names::output(model, output_idx)).collect();
        Self { n_others: model.n_outputs() - shown.len(), shown, names }
    }

    pub(crate) fn is_single(&self) -> bool {
        self.shown.len() == 1
    }

    /// Reduces a value for every output to those of the shown outputs, followed by the sum of any
    /// others.
    pub(super) fn parts(&self, values: &[f64]) -> Vec<f64> {
        let others = (0..values.len()).filter(|idx| !self.shown.contains(idx));
        let rest = (self.n_others > 0).then(|| others.map(|idx| values[idx]).sum());
        self.shown.iter().map(|&idx| values[idx]).chain(rest).collect()
    }
}
