//! Collects the rows of all workers in their global order, for a metric function that has to see
//! the whole table. Every worker must call these together.

use hedgerow_core::{Context, Dataset, Result};
use ndarray::{Array2, ArrayView2};

/// Every worker's rows of `values`.
pub(crate) fn rows(values: ArrayView2<'_, f32>, context: &Context) -> Result<Array2<f32>> {
    let gather = |own: ndarray::ArrayView1<'_, f32>| column(own.iter().copied(), context);
    let columns = values.columns().into_iter().map(gather).collect::<Result<Vec<_>>>()?;
    let n_rows = columns.first().map_or(0, Vec::len);
    Ok(Array2::from_shape_fn((n_rows, columns.len()), |(row, idx)| columns[idx][row]))
}

/// A dataset of no features, with the labels, weights, margins, time bounds and groups of every
/// worker's rows of `data`. Joined data has the same kinds of target on every worker.
pub(crate) fn targets(data: &Dataset<'_>) -> Result<Dataset<'static>> {
    let (own, context) = (data.targets(), data.context());
    let n_rows = context.total(own.n_rows())? as usize;
    let mut all = Dataset::new(Array2::<f32>::zeros((n_rows, 0)))?;
    if own.labels().n_outputs() > 0 {
        all = all.with_label_columns(rows(own.labels().view(), context)?.view())?;
    }
    if let Some(margins) = own.base_margin() {
        all = all.with_base_margin(rows(margins.view(), context)?.view())?;
    }
    if let Some(bounds) = own.time_bounds() {
        let end = |idx: usize| column(bounds.iter().map(|one| one.times()[idx]), context);
        all = all.with_time_bounds(end(0)?, end(1)?)?;
    }
    if let Some(groups) = own.groups() {
        let sizes = groups.map(|rows| rows.len()).collect();
        all = all.with_group_sizes(data.sampling_context()?.gather(sizes)?)?;
    }
    match own.weights() {
        Some(weights) => all.with_weights(column(weights.iter().copied(), context)?),
        None => Ok(all),
    }
}

fn column(own: impl Iterator<Item = f32>, context: &Context) -> Result<Vec<f32>> {
    Ok(context.gather_rows(own.map(|value| [value]).collect())?.into_flattened())
}
