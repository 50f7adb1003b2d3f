//! The path that every format with columns shares, from open files to a dataset.

use std::path::Path;

use hedgerow_core::data::Categories;
use hedgerow_core::ndarray::Array2;
use hedgerow_core::{Dataset, Error, Result, memory};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::column_type::{Verdict, judge, number_words};
use crate::columns::{Column, Heading, Role};
use crate::piece::Kind;
use crate::reader::Request;
use crate::rows::{Block, Rows};
use crate::targets::{self, Times};

/// An open file whose rows all have the same columns.
pub(crate) trait Source: Send + Sync {
    fn heading(&self) -> &Heading;

    /// What messages count the file in: "line" or "row".
    fn unit(&self) -> &'static str;

    /// Every row, in order, with a piece for each of `columns`.
    fn read(&self, columns: &[Column<'_>]) -> Result<Vec<Block>>;
}

type File<'a> = (&'a Path, Box<dyn Source>);

/// Reads one or more files as one table.
pub(crate) fn read(files: Vec<File<'_>>, request: Request<'_>) -> Result<Dataset<'static>> {
    let mut choices: Vec<Vec<Column>> = Vec::new();
    for (path, source) in &files {
        let columns = source.heading().choose(request).and_then(|columns| match choices.first() {
            Some(first) => in_order_of(first, columns, request),
            None => Ok(columns),
        });
        choices.push(columns.map_err(|error| error.in_file(path))?);
    }
    let (rows, verdicts) = read_rows(&files, &mut choices, request)?;
    drop(files);
    assemble(rows, &choices[0], &verdicts, request)
}

/// The dataset of some rows, given what each of their columns holds.
pub(crate) fn assemble(
    mut rows: Rows,
    columns: &[Column<'_>],
    verdicts: &[Verdict],
    request: Request<'_>,
) -> Result<Dataset<'static>> {
    let mut names = Vec::new();
    for (slot, column) in columns.iter().enumerate() {
        let is_text = verdicts[slot] == Verdict::Text;
        names.push(is_text.then(|| number_words(&mut rows, slot, column)).transpose()?);
    }
    let n_features = columns.iter().filter(|column| column.role == Role::Feature).count();
    let times = Times::take(&rows, columns, &names, request)?;
    let targets = targets::take(&rows, columns, &mut names)?;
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

/// A later file's columns, in the order of the first file's.
fn in_order_of<'a>(
    first: &[Column<'a>],
    mut columns: Vec<Column<'a>>,
    request: Request<'_>,
) -> Result<Vec<Column<'a>>> {
    let differs = |problem| Error::data(format!("{problem}; all files need the same columns"));
    // A model puts the features of every file in its own order.
    if request.schema.is_none() {
        let slots: FxHashMap<&str, usize> =
            first.iter().map(|c| c.name.as_str()).zip(0..).collect();
        let slot = |column: &Column| {
            slots.get(column.name.as_str()).copied().filter(|&slot| first[slot].role == column.role)
        };
        if let Some(extra) = columns.iter().find(|column| slot(column).is_none()) {
            return Err(differs(format!("its {extra} has no match in the first file")));
        }
        columns.sort_by_cached_key(slot);
        let is_absent = |(slot, column): &(usize, &Column)| {
            columns.get(*slot).is_none_or(|own| own.name != column.name)
        };
        if let Some((_, absent)) = first.iter().enumerate().find(is_absent) {
            return Err(differs(format!("it lacks the first file's {absent}")));
        }
    }
    if columns.len() != first.len() {
        return Err(differs("only some of the files have weights".to_owned()));
    }
    Ok(columns)
}

/// Parses every file, and again if some text was taken for numbers.
fn read_rows(
    files: &[File<'_>],
    choices: &mut [Vec<Column<'_>>],
    request: Request<'_>,
) -> Result<(Rows, Vec<Verdict>)> {
    loop {
        let parsed: Vec<_> = files
            .par_iter()
            .zip(&*choices)
            .map(|((_, file), columns)| file.read(columns))
            .collect();
        let mut rows = Rows::default();
        for ((path, source), blocks) in files.iter().zip(parsed) {
            rows.push_file(path, source.unit(), blocks.map_err(|error| error.in_file(path))?)?;
        }
        let judge = |(slot, column)| judge(&rows, slot, column, &request.options.warnings);
        let verdicts = choices[0].iter().enumerate().map(judge).collect::<Result<Vec<_>>>()?;
        if !verdicts.contains(&Verdict::MisreadText) {
            return Ok((rows, verdicts));
        }
        for (column, verdict) in choices.iter_mut().flat_map(|c| c.iter_mut().zip(&verdicts)) {
            if *verdict != Verdict::Numbers {
                column.kind = Kind::Text;
            }
        }
    }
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
