//! The columns that trees can be grown on, besides the table's own.
//!
//! A tree that is free to choose any set of a category's levels finds one that fits noise. So a
//! category of many levels is replaced by their counts and their target statistics, which
//! [`crate::encoder`] works out for each fold. A date gains its parts.

use hedgerow_core::Result;
use hedgerow_core::data::{DateField, DatePart, Schema};
use hedgerow_core::math::MinMax;

use crate::column::BinnedColumn;
use crate::problem::Problem;

/// Rarer levels share one statistic with missing values, which keeps each split's set short. The
/// linear model tells them apart.
pub(crate) const MAX_LEVELS: usize = 256;
/// The most outputs that get a statistic of each category.
const MAX_OUTPUTS: usize = 8;
/// With fewer levels, their counts would only give trees another way to tell them apart.
const MIN_COUNTED_LEVELS: usize = 9;

/// A column that trees are grown on.
#[derive(Clone, Copy)]
pub(crate) enum Input<'e> {
    /// One of the table's features, or a part of a date.
    Feature(usize),
    /// A category's statistic for one output.
    Statistic(&'e BinnedColumn, usize),
    Count(&'e BinnedColumn),
}

pub(crate) struct Encoding {
    /// The categorical features that may be replaced, ascending.
    categories: Vec<BinnedColumn>,
    /// The outputs that get statistics.
    outputs: Vec<usize>,
    /// The table's schema, with the parts of its dates.
    pub(crate) schema: Schema,
}

impl Encoding {
    pub(crate) fn new(problem: &Problem<'_>) -> Result<Self> {
        let (schema, mut categories, mut parts) =
            (problem.data.schema().clone(), Vec::new(), Vec::new());
        let n_features = if problem.is_dense() { schema.n_features() } else { 0 };
        for feature_idx in (0..n_features).filter(|&idx| !problem.is_monotone_in(idx)) {
            match schema.categories(feature_idx) {
                Some(_) => categories.push(BinnedColumn::new(problem, feature_idx, 0)?),
                None => parts.extend(recurring_parts(problem, feature_idx)?),
            }
        }
        Ok(Self {
            categories,
            outputs: heaviest_outputs(problem),
            schema: schema.with_date_parts(parts),
        })
    }

    /// The features of which trees cannot tell all the levels apart.
    pub(crate) fn pooled_features(&self) -> Vec<usize> {
        let pooled = self.categories.iter().filter(|column| column.n_bins() > MAX_LEVELS);
        pooled.map(|column| column.feature_idx).collect()
    }

    /// The columns of a candidate that keeps categories of up to `max_levels` as they are. Empty if
    /// those are just the table's.
    pub(crate) fn inputs(&self, max_levels: usize) -> Vec<Input<'_>> {
        let has_many =
            |column: &&BinnedColumn| column.codes().iter().any(|&code| code as usize >= max_levels);
        let mut replaced = self.categories.iter().filter(has_many).peekable();
        let (n_parts, mut inputs) = (self.schema.date_parts().len(), Vec::new());
        if replaced.peek().is_none() && n_parts == 0 {
            return inputs;
        }
        for feature_idx in 0..self.schema.n_features() + n_parts {
            match replaced.next_if(|column| column.feature_idx == feature_idx) {
                Some(column) => {
                    inputs.extend(self.outputs.iter().map(|&idx| Input::Statistic(column, idx)));
                    inputs.extend(
                        (column.n_bins() >= MIN_COUNTED_LEVELS).then_some(Input::Count(column)),
                    );
                }
                None => inputs.push(Input::Feature(feature_idx)),
            }
        }
        inputs
    }
}

fn heaviest_outputs(problem: &Problem<'_>) -> Vec<usize> {
    let mut outputs: Vec<_> =
        (0..problem.n_outputs()).map(|idx| (problem.mean_hessian(idx), idx)).collect();
    outputs.sort_by(|a, b| b.0.total_cmp(&a.0));
    outputs.into_iter().take(MAX_OUTPUTS).map(|(_, output_idx)| output_idx).collect()
}

/// The parts of a date that come round again within the data. Any other would only mimic the date,
/// and mislead once it starts over.
fn recurring_parts(problem: &Problem<'_>, feature_idx: usize) -> Result<Vec<DatePart>> {
    let mut parts = problem.data.schema().parts_of_date(feature_idx);
    if parts.is_empty() {
        return Ok(parts);
    }
    let dates = problem.features().column(feature_idx)?.into_iter().filter(|date| date.is_finite());
    let [first, last] = dates
        .fold([f32::MAX, f32::MIN], |[first, last], date| [first.smaller(date), last.larger(date)]);
    parts.retain(|part| {
        let least_steps = match part.field {
            DateField::Hour => 23.0,
            DateField::Weekday => 7.0,
            DateField::DayOfMonth => 45.0,
            DateField::Month => 330.0,
            _ => 540.0,
        };
        f64::from(last - first) >= least_steps * part.cycle().0
    });
    Ok(parts)
}
