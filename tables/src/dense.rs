//! The path that every format with columns shares, from open files to a dataset.

mod paged;
mod whole;

use std::borrow::Cow;

use hedgerow_core::data::Categories;
use hedgerow_core::ndarray::Array2;
use hedgerow_core::{Dataset, Error, Result, memory};
use rayon::prelude::*;

use crate::cell::Notation;
use crate::column_type::{Plan, number_words};
use crate::columns::{Column, Heading, Role};
use crate::container::Part;
use crate::piece::Kind;
use crate::reader::Request;
use crate::rows::{Block, Rows};
use crate::targets::{self, Queries, Times};
pub(crate) use paged::read_paged;
pub(crate) use whole::read;

/// An open file whose rows all have the same columns.
pub(crate) trait Source: Send + Sync {
    fn heading(&self) -> &Heading;

    /// What messages count the file in: "line" or "row".
    fn unit(&self) -> &'static str;

    /// The columns in which pandas has kept a frame's index.
    fn index_columns(&self) -> Vec<String> {
        Vec::new()
    }

    /// Every row, in order, with a piece for each of `columns`.
    fn read(&self, columns: &[Column<'_>]) -> Result<Vec<Block>>;

    /// As `read`, with a notation for each column, in a format whose values are written as text.
    fn read_in(&self, columns: &[Column<'_>], _: &[Notation]) -> Result<Vec<Block>> {
        self.read(columns)
    }
}

impl Plan<'_> {
    /// Where each of the columns is in a file.
    fn positions_in(&self, heading: &Heading, part: &Part) -> Result<Vec<usize>> {
        let columns = heading.choose(self.request);
        let columns = columns.and_then(|own| in_order_of(&self.columns, own, self.request));
        let columns = columns.map_err(|error| error.in_file(&part.name))?;
        Ok(columns.iter().map(|column| column.position).collect())
    }
}

/// A plan's column, as a file that has it at `position` is to read it.
fn located<'a>(column: &'a Column<'_>, position: usize) -> Column<'a> {
    let Column { role, kind, .. } = *column;
    Column { position, name: column.name.clone(), role, kind, known: Cow::Borrowed(&column.known) }
}

/// Completes the dataset of all of this worker's rows.
fn finish(data: Dataset<'static>, queries: Queries, plan: Plan<'_>) -> Result<Dataset<'static>> {
    let request = plan.request;
    request.join(queries.attach(plan.record(data), request)?)
}

/// The dataset of some rows, whose columns hold numbers unless their kind is text. Their queries are
/// added to `queries`.
pub(crate) fn assemble(
    mut rows: Rows,
    columns: &[Column<'_>],
    queries: &mut Queries,
    request: Request<'_>,
) -> Result<Dataset<'static>> {
    let mut names = Vec::new();
    for (slot, column) in columns.iter().enumerate() {
        let is_text = column.kind == Kind::Text;
        names.push(is_text.then(|| number_words(&mut rows, slot, column)).transpose()?);
    }
    let n_features = columns.iter().filter(|column| column.role == Role::Feature).count();
    let times = Times::take(&rows, columns, &names, request)?;
    let targets = targets::take(&rows, columns, &mut names, queries)?;
    let mut data = Dataset::new(feature_matrix(&mut rows, n_features)?)?;

    if request.schema.is_none_or(|schema| schema.feature_names().is_some()) {
        data = data.with_feature_names(columns[..n_features].iter().map(|column| &column.name))?;
    }
    for (feature_idx, names) in names.into_iter().take(n_features).enumerate() {
        let as_trained = || request.schema?.categories(feature_idx).cloned();
        if let Some(categories) = names.map(Categories::Named).or_else(as_trained) {
            data = data.with_categories(feature_idx, categories)?;
        }
    }
    if let Some(label) = columns.iter().find(|column| column.role == Role::Label) {
        data = data.with_label_name(&label.name);
    }
    times.into_iter().try_fold(targets.attach(data, rows.places)?, |data, times| times.attach(data))
}

/// A file's columns, in the order of the first file's.
fn in_order_of<'a>(
    first: &[Column<'a>],
    mut columns: Vec<Column<'a>>,
    request: Request<'_>,
) -> Result<Vec<Column<'a>>> {
    let differs = |problem| Error::data(format!("{problem}; all files need the same columns"));
    // A model puts the features of every file in its own order.
    if request.schema.is_none() {
        let names = Heading::named(first.iter().map(|column| column.name.clone()).collect());
        let slot = |column: &Column| {
            names.by_name(&column.name).ok()?.filter(|&slot| first[slot].role == column.role)
        };
        if let Some(extra) = columns.iter().find(|column| slot(column).is_none()) {
            return Err(differs(format!("its {extra} has no match in the first file")));
        }
        columns.sort_by_cached_key(slot);
        let is_absent = |&(idx, _): &(usize, &Column)| columns.get(idx).and_then(slot) != Some(idx);
        if let Some((_, absent)) = first.iter().enumerate().find(is_absent) {
            return Err(differs(format!("it lacks the first file's {absent}")));
        }
        if let Some(extra) = columns.get(first.len()) {
            return Err(differs(format!("its {extra} has no match in the first file")));
        }
    }
    if columns.len() != first.len() {
        return Err(differs("only some of the files have weights".to_owned()));
    }
    Ok(columns)
}

/// Moves the first `n_features` columns into one row-major array, freeing each block as it goes.
fn feature_matrix(rows: &mut Rows, n_features: usize) -> Result<Array2<f32>> {
    /// Rows copied at a time: a cache line of each column, and few enough lines to write to.
    const TILE_ROWS: usize = 64;
    let mut values = memory::try_zeroed(rows.n_rows.saturating_mul(n_features))?;
    let mut rest = values.as_mut_slice();
    let with_cells = |block: Block| Some((rest.split_off_mut(..block.n_rows * n_features)?, block));
    let blocks: Vec<_> = rows.blocks.drain(..).filter_map(with_cells).collect();
    blocks.into_par_iter().filter(|(cells, _)| !cells.is_empty()).for_each(|(cells, block)| {
        cells.par_chunks_mut(TILE_ROWS * n_features).enumerate().for_each(|(tile_idx, tile)| {
            for (feature_idx, piece) in block.pieces[..n_features].iter().enumerate() {
                let column = &piece.values[tile_idx * TILE_ROWS..];
                for (row, &value) in tile.chunks_exact_mut(n_features).zip(column) {
                    row[feature_idx] = value;
                }
            }
        });
    });
    Array2::from_shape_vec((rows.n_rows, n_features), values).map_err(Error::other)
}
