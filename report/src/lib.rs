//! One self-contained HTML page that explains a model.
//!
//! ```
//! use hedgerow::ndarray::Array2;
//! use hedgerow::{Dataset, Params};
//! use hedgerow_report::Report;
//!
//! let features = Array2::from_shape_fn((100, 2), |(row, column)| (row % (7 + column)) as f32);
//! let data = Dataset::new(&features)?.with_labels(features.column(0))?;
//! let model = hedgerow::train(&Params::new(), &data, 5)?;
//! let page = Report::new(&model).data(&data).title("Hedge heights").to_html()?;
//! assert!(page.contains("<h1>Hedge heights</h1>"));
//! # Ok::<(), hedgerow::Error>(())
//! ```
//!
//! # Modules
//!
//! 1. `analysis` computes every number, as plain data of a bounded size.
//! 2. `page` turns each part into figures, each with a caption.
//! 3. `chart` has the axes and marks that all figures share.
//! 4. `markup` is the only writer of HTML, and escapes all text.

mod analysis;
mod chart;
mod markup;
mod page;
#[cfg(test)]
mod tests;
mod text;
mod value_format;

use hedgerow::{Dataset, History, Model, Result, Warnings};

use analysis::{Analysis, CurveLog};

/// A builder for a report. The same inputs give the same bytes.
#[derive(Clone, Debug)]
#[must_use]
pub struct Report<'a> {
    model: &'a Model,
    data: Option<Dataset<'a>>,
    log: CurveLog,
    title: Option<String>,
    n_threads: usize,
    warnings: Warnings,
}

impl<'a> Report<'a> {
    /// A report on the model alone, without data.
    pub fn new(model: &'a Model) -> Self {
        let (log, warnings) = Default::default();
        Self { model, data: None, log, title: None, n_threads: 0, warnings }
    }

    /// Adds the SHAP values of these rows and, if they have labels, how well they are predicted.
    pub fn data(self, data: &Dataset<'a>) -> Self {
        Self { data: Some(data.clone()), ..self }
    }

    /// Adds the learning curves of a training run.
    pub fn history(self, history: &History) -> Self {
        history.series().iter().fold(self, |report, series| {
            let values = series.values.iter().copied();
            report.curve(&series.set, &series.metric, history.rounds().start, values)
        })
    }

    /// Adds a metric's values on one set of rows, for `first_round` and each round after it.
    ///
    /// Calls for the same set and metric make one curve, in which a round's last value counts.
    pub fn curve(
        mut self,
        set: &str,
        metric: &str,
        first_round: usize,
        values: impl IntoIterator<Item = f64>,
    ) -> Self {
        self.log.record(set, metric, (first_round..=usize::MAX).zip(values));
        self
    }

    /// Sets the page's title. By default it names the label.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: Some(title.into()), ..self }
    }

    /// Sets the number of threads, on which the page does not depend. Zero means every core.
    pub fn threads(self, n_threads: usize) -> Self {
        Self { n_threads, ..self }
    }

    /// Sends warnings here, in place of standard error.
    pub fn warnings(self, warnings: Warnings) -> Self {
        Self { warnings, ..self }
    }

    /// Renders the page. It fails only if the data does not suit the model.
    pub fn to_html(&self) -> Result<String> {
        Ok(page::render(&self.analyse()?, self.title.as_deref()))
    }

    fn analyse(&self) -> Result<Analysis> {
        Analysis::of(self.model, self.data.as_ref(), &self.log, self.n_threads, &self.warnings)
    }
}
