//! Builds a dataset from parsed rows: features, labels, weights, queries and base margins.

use std::collections::BTreeMap;

use hedgerow_core::data::{Categories, Features, Schema, SparseMatrix};
use hedgerow_core::ndarray::{Array2, ArrayView2};
use hedgerow_core::{Dataset, Error, Result};
use hedgerow_support::memory;
use rayon::prelude::*;

use super::queries::Queries;
use super::survival::SurvivalTimes;
use crate::infer::{Plan, ReadContext, Role, encode_categories};
use crate::parse::{Block, ParsedRows};

/// Builds the dataset of `rows`, and adds their query ids to `queries`. `is_text` says which slots
/// hold strings, since the plan may not know that yet.
pub(super) fn assemble(
    mut rows: ParsedRows,
    plan: &Plan<'_>,
    is_text: impl Fn(usize) -> bool,
    queries: &mut Queries,
) -> Result<Dataset<'static>> {
    let (context, columns) = (plan.context, &plan.columns);
    let mut levels = Vec::with_capacity(columns.len());
    for (slot, column) in columns.iter().enumerate() {
        let has_levels = is_text(slot) && column.role != Role::Identifier;
        levels.push(
            has_levels
                .then(|| encode_categories(&mut rows, slot, column, plan.known(slot)))
                .transpose()?,
        );
    }
    let times = SurvivalTimes::take(&rows, columns, &levels, context)?;
    let (mut label, mut weights, mut margins, mut features) = (None, None, Vec::new(), Vec::new());
    for (slot, column) in columns.iter().enumerate() {
        if column.is_optional
            && rows.chunks(slot).all(|chunk| chunk.n_missing == chunk.values.len())
        {
            continue;
        }
        let complete = |what| {
            let values = rows.column(slot);
            let problem = || format!("the {what} is missing; fill in {column}, or remove the row");
            values
                .iter()
                .position(|value| value.is_nan())
                .map_or(Ok(values), |row| Err(rows.error(row, problem())))
        };
        match column.role {
            Role::Feature => features.push(slot),
            Role::Label => label = Some((column, rows.column(slot), levels[slot].take())),
            Role::Weight => weights = Some(complete("weight")?),
            Role::BaseMargin => margins.push(complete("base margin")?),
            Role::Group => {
                let names = levels[slot].take().unwrap_or_default();
                queries.extend(&complete("group")?, |&code| names[code as usize].clone());
            }
            Role::Identifier | Role::Time | Role::Event | Role::Lower | Role::Upper => {}
        }
    }

    let (locations, n_rows) = (std::mem::take(&mut rows.locations), rows.n_rows);
    let matrix: Features = match plan.selection.is_sparse {
        true => sparse_matrix(rows, context.schema.map_or(0, Schema::n_features))?.into(),
        false => dense_matrix(rows, &features)?.into(),
    };
    let mut data = Dataset::new(matrix)?.with_row_names(move |row| locations.name(row));
    if !plan.selection.is_sparse {
        data = data.with_schema(feature_schema(plan, &features, levels))?;
    } else if !plan.sparse.origins.is_empty() {
        let schema = data.schema().clone().with_origins(plan.sparse.origins.clone());
        data = data.with_schema(schema)?;
    }
    if let Some((column, values, classes)) = label {
        data = classes.into_iter().try_fold(data.with_labels(values)?, Dataset::with_classes)?;
        if !plan.selection.is_sparse && !context.options.is_numbers_only {
            data = data.with_label_name(&column.name);
        }
    }
    data = weights.into_iter().try_fold(data, Dataset::with_weights)?;
    if !margins.is_empty() {
        let values = margins.concat();
        let by_output = ArrayView2::from_shape((margins.len(), n_rows), &values);
        data = data.with_base_margin(by_output.map_err(Error::other)?.t())?;
    }
    times.into_iter().try_fold(data, |data, times| times.attach(data))
}

/// Applies the steps that need the whole table: sparse categorical features, the final schema, and
/// absent values as zeros.
pub(super) fn finish(mut data: Dataset<'static>, plan: &Plan<'_>) -> Result<Dataset<'static>> {
    for feature_idx in plan.sparse_categorical()? {
        data = data.with_categories(feature_idx as usize, Categories::Codes)?;
    }
    if !plan.context.is_prediction() {
        let schema = plan.describe(data.schema());
        data = data.with_schema(schema)?;
    }
    fill_zeros(data, plan.context)
}

fn fill_zeros(data: Dataset<'static>, context: ReadContext<'_>) -> Result<Dataset<'static>> {
    match context.schema.map(Schema::absent_is_zero) {
        _ if !context.absent_is_zero() => return Ok(data),
        // The model supplies the zeros while it scores, which takes no memory.
        Some(true) if context.is_prediction() => return Ok(data),
        Some(false) => context.warnings.warn(
            "the model was trained without --absent-as-zero and will not keep it, so pass it for \
             all such data",
        ),
        _ => {}
    }
    data.with_absent_as_zero()
}

/// The schema of the features in `slots`: their names, categories and origins.
fn feature_schema(
    plan: &Plan<'_>,
    slots: &[usize],
    mut levels: Vec<Option<Vec<String>>>,
) -> Schema {
    let model = plan.context.schema;
    let categories = |(feature_idx, &slot): (usize, &usize)| {
        let as_trained = || model?.categories(feature_idx).cloned();
        Some((feature_idx, levels[slot].take().map(Categories::Named).or_else(as_trained)?))
    };
    let categorical: BTreeMap<_, _> = slots.iter().enumerate().filter_map(categories).collect();
    let origins = slots.iter().map(|&slot| plan.columns[slot].origin).enumerate();
    let origins = origins.filter(|&(_, origin)| origin != 0).collect();
    let schema = Schema::numeric(slots.len()).with_categorical(categorical).with_origins(origins);
    let names = || slots.iter().map(|&slot| plan.columns[slot].name.clone()).collect();
    match model {
        Some(model) => schema.with_feature_names_of(model),
        None => schema.with_feature_names(plan.selection.is_named.then(names)),
    }
}

/// Moves the columns in `slots` into one row-major array, freeing each block as it goes.
fn dense_matrix(rows: ParsedRows, slots: &[usize]) -> Result<Array2<f32>> {
    /// Rows copied at a time: enough to read whole cache lines of each column, and few enough that
    /// the output rows stay in cache.
    const TILE_ROWS: usize = 64;
    let n_features = slots.len();
    let mut values = memory::try_zeroed(rows.n_rows.saturating_mul(n_features))?;
    let mut rest = values.as_mut_slice();
    let with_cells =
        |block: Block| Some((rest.split_off_mut(..block.lines.n_rows() * n_features)?, block));
    let blocks =
        rows.blocks.into_iter().filter_map(with_cells).filter(|(cells, _)| !cells.is_empty());
    let copy_tile = |block: &Block, (tile_idx, tile): (usize, &mut [f32])| {
        for (feature_idx, &slot) in slots.iter().enumerate() {
            let column = &block.chunks[slot].values[tile_idx * TILE_ROWS..];
            tile.chunks_exact_mut(n_features)
                .zip(column)
                .for_each(|(row, &value)| row[feature_idx] = value);
        }
    };
    let tile_len = TILE_ROWS * n_features;
    if rayon::current_thread_index().is_some() {
        Vec::from_iter(blocks).into_par_iter().for_each(|(cells, block)| {
            cells.par_chunks_mut(tile_len).enumerate().for_each(|tile| copy_tile(&block, tile));
        });
    } else {
        blocks.for_each(|(cells, block)| {
            cells.chunks_mut(tile_len).enumerate().for_each(|tile| copy_tile(&block, tile))
        });
    }
    Array2::from_shape_vec((rows.n_rows, n_features), values).map_err(Error::other)
}

fn sparse_matrix(rows: ParsedRows, mut n_features: usize) -> Result<SparseMatrix<'static>> {
    let (mut row_starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for chunk in rows.blocks.into_iter().filter_map(|block| block.sparse) {
        row_starts.extend(chunk.row_ends.iter().map(|end| values.len() + end));
        indices.extend(chunk.indices);
        values.extend(chunk.values);
        n_features = n_features.max(chunk.n_features);
    }
    SparseMatrix::new(n_features, row_starts, indices, values)
}
