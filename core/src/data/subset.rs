//! Subsets of a dataset: holdouts, folds, workers' shares, and some of its features.
//!
//! Subsets are chosen by *unit*: a query group if there are groups, and otherwise a row.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use hedgerow_support::memory::Buffer;
use ndarray::Axis;

use super::aligned::AlignedFeatures;
use super::dataset::Dataset;
use super::features::{Features, Store};
use crate::matrix::{Matrix, SparseMatrix};
use crate::random::RandomKey;
use crate::targets::{RowNames, Targets};
use crate::{Context, Error, Planes, Reduce, Result};

impl Dataset<'_> {
    /// Splits the rows at random into those to train on and a `fraction` that is held out.
    ///
    /// Query groups stay whole, and the fraction is then of the groups. The split depends on the
    /// seed and the number of rows or groups alone. Each part keeps the rows' order.
    pub fn hold_out(&self, fraction: f64, seed: u64) -> Result<[Dataset<'static>; 2]> {
        let units = if self.targets.groups().is_some() { "groups" } else { "rows" };
        let (n_own, context) = (self.n_units(), self.sampling_context()?);
        let n_units = context.total(n_own)?;
        let n_held = (fraction * n_units as f64).round() as u64;
        if n_held == 0 || n_held >= n_units {
            return Err(Error::data(format!(
                "cannot hold out {fraction} of {n_units} {units}; each part needs at least one"
            )));
        }
        // A stream never repeats a draw, so exactly `n_held` are below the cut.
        let key = RandomKey::new(seed).named("holdout");
        let draw = |unit: usize| key.bits(context.global_row(unit));
        let mut draws = self.targets.budget().zeroed(n_own)?;
        draws.iter_mut().enumerate().for_each(|(unit, to)| *to = draw(unit));
        let cut = select_nth(&mut draws, n_held, &context)?;
        drop(draws);
        self.parts(|unit| draw(unit) < cut)
    }

    /// Divides the rows into `n_shares` consecutive, nearly equal shares, and copies share `idx`.
    /// Query groups stay whole. Workers that each read the whole table use this to keep their own
    /// part.
    pub fn share(&self, idx: usize, n_shares: usize) -> Result<Dataset<'static>> {
        if idx >= n_shares {
            return Err(Error::data(format!("there is no share {idx} of {n_shares}")));
        }
        let start = |idx: usize| (self.n_units() as u128 * idx as u128 / n_shares as u128) as usize;
        let own = start(idx)..start(idx + 1);
        self.select_units(|unit| own.contains(&unit))
    }

    /// A copy of these rows, with no groups. They may come in any order, and more than once, unless
    /// the data is paged.
    pub fn select(&self, rows: &[usize]) -> Result<Dataset<'static>> {
        let problem = match rows.iter().find(|&&row| row >= self.n_rows()) {
            Some(row) => format!("there is no row {row} among {}", self.n_rows()),
            None if self.is_paged() && !rows.is_sorted() => {
                "paged rows must be chosen in order".into()
            }
            None if !self.context.everyone().is_solo() => {
                "choose rows before joining the data".into()
            }
            None => return self.select_rows(rows.to_vec().into()),
        };
        Err(Error::data(problem))
    }

    /// A copy of every row with only these distinct `features`, in that order.
    pub fn select_features(&self, features: &[u32]) -> Result<Dataset<'static>> {
        let is_held = |&idx: &u32| (idx as usize) < self.n_features();
        if !features.iter().all(is_held) || self.context.column_share().is_some() {
            return Err(Error::data(
                "features can be chosen only from those that one worker holds",
            ));
        }
        let store = AlignedFeatures::as_is(self).to_store_of(features)?;
        let positions: Vec<usize> = features.iter().map(|&idx| idx as usize).collect();
        let pick = |all: &[f32]| Arc::new(positions.iter().map(|&idx| all[idx]).collect());
        Ok(Dataset {
            schema: Arc::new(self.schema.select(&positions)),
            feature_weights: self.feature_weights().map(pick),
            ..self.with_rows(Features::new(store), self.targets.clone())
        })
    }

    /// A context that numbers the units of a random split across workers: query groups, or rows if
    /// there are no groups.
    pub fn sampling_context(&self) -> Result<Context> {
        match &self.targets.group_starts {
            Some(starts) => self.context.for_items(|rows| count_within(starts, rows)),
            None => Ok(self.context.clone()),
        }
    }

    fn n_units(&self) -> usize {
        self.targets.groups().map_or(self.n_rows(), |groups| groups.len())
    }

    /// Splits the groups, or the rows if there are no groups, by `is_held`. Returns the indices of
    /// the held-out rows, and copies of the kept and held-out parts.
    pub fn split(
        &self,
        is_held: impl Fn(usize) -> bool,
    ) -> Result<(Vec<usize>, [Dataset<'static>; 2])> {
        let held = (0..self.n_units()).filter(|&unit| is_held(unit));
        Ok((held.flat_map(|unit| self.rows_of(unit)).collect(), self.parts(&is_held)?))
    }

    fn parts(&self, is_held: impl Fn(usize) -> bool) -> Result<[Dataset<'static>; 2]> {
        Ok([self.select_units(|unit| !is_held(unit))?, self.select_units(&is_held)?])
    }

    fn rows_of(&self, unit: usize) -> Range<usize> {
        let starts = self.targets.group_starts.as_ref();
        starts.map_or(unit..unit + 1, |starts| starts[unit]..starts[unit + 1])
    }

    fn select_units(&self, is_in: impl Fn(usize) -> bool) -> Result<Dataset<'static>> {
        let runs =
            || (0..self.n_units()).filter(|&unit| is_in(unit)).map(|unit| self.rows_of(unit));
        let mut rows =
            self.targets.budget().zeroed_to_keep(runs().map(|run| run.len()).sum(), 1)?;
        rows.iter_mut().zip(runs().flatten()).for_each(|(to, row)| *to = row);
        let context = self.context.for_items(|run| count_within(&rows, run))?;
        let part = Dataset { context, ..self.select_rows(rows)? };
        match self.targets.group_starts {
            Some(_) => part.with_group_sizes(runs().map(|rows| rows.len())),
            None => Ok(part),
        }
    }

    /// Copies `rows`, which must be in range, and drops the groups. Errors still name a row by its
    /// original position.
    fn select_rows(&self, rows: Buffer<usize>) -> Result<Dataset<'static>> {
        let (store, all) = (rows_of_store(self.store(), &rows)?, self.targets());
        let planes = |planes: &Arc<Planes<f32>>| {
            let mut part = Planes::zeros_within(rows.len(), planes.n_outputs(), all.budget())?;
            (0..part.n_outputs())
                .for_each(|idx| pick(planes.plane(idx), &rows, part.plane_mut(idx)));
            Ok::<_, Error>(Arc::new(part))
        };
        let targets = Targets {
            labels: planes(&all.labels)?,
            weights: all.weights().map(|weights| all.picked(weights, &rows)).transpose()?,
            group_starts: None,
            time_bounds: all.time_bounds().map(|bounds| all.picked(bounds, &rows)).transpose()?,
            base_margin: all.base_margin.as_ref().map(planes).transpose()?,
            budget: all.budget.clone(),
            row_names: Some(match all.row_names.clone() {
                Some(RowNames(name)) => RowNames(Arc::new(move |row| name(rows[row]))),
                None => RowNames(Arc::new(move |row| format!("row {}", rows[row]))),
            }),
        };
        Ok(self.with_rows(
            Features { store, precision_losses: self.features.precision_losses.clone() },
            targets,
        ))
    }
}

/// How many of some `ascending` rows are in a `run`.
fn count_within(ascending: &[usize], run: Range<usize>) -> usize {
    let n_below = |end| ascending.partition_point(|&row| row < end);
    n_below(run.end) - n_below(run.start)
}

/// The draw that has `n_below` smaller ones over all workers, by radix selection.
fn select_nth(mut draws: &mut [u64], mut n_below: u64, context: &Context) -> Result<u64> {
    let mut found = [0; 8];
    for (position, found) in found.iter_mut().enumerate() {
        let byte_of = |draw: &u64| draw.to_be_bytes()[position];
        let mut counts = [0; 256];
        draws.iter().for_each(|draw| counts[usize::from(byte_of(draw))] += 1);
        context.collective().allreduce(&mut counts, Reduce::Sum)?;
        for (byte, count) in (0..=u8::MAX).zip(counts) {
            *found = byte;
            let Some(rest) = n_below.checked_sub(count as u64) else { break };
            n_below = rest;
        }
        let mut n_kept = 0;
        for idx in 0..draws.len() {
            if byte_of(&draws[idx]) == *found {
                draws[n_kept] = draws[idx];
                n_kept += 1;
            }
        }
        draws = &mut draws[..n_kept];
    }
    Ok(u64::from_be_bytes(found))
}

impl Targets {
    fn picked<T: Copy + Zeroable>(&self, values: &[T], rows: &[usize]) -> Result<Arc<Buffer<T>>> {
        let mut part = self.budget.zeroed(rows.len())?;
        pick(values, rows, &mut part);
        Ok(Arc::new(part))
    }
}

fn pick<T: Copy>(values: &[T], rows: &[usize], out: &mut [T]) {
    out.iter_mut().zip(rows).for_each(|(to, &row)| *to = values[row]);
}

/// Copies `rows`, which must be ascending if the store is paged.
fn rows_of_store(store: &Store<'_>, rows: &[usize]) -> Result<Store<'static>> {
    match store {
        Store::Memory(matrix) => rows_of_matrix(matrix, rows).map(Store::Memory),
        Store::Paged(pages) => {
            let select = |span: &Range<usize>, page: Matrix<'_>| {
                let own = &rows[count_within(rows, 0..span.start)..count_within(rows, 0..span.end)];
                rows_of_matrix(&page, &own.iter().map(|row| row - span.start).collect::<Vec<_>>())
            };
            pages.rewritten(0, pages.dim().1, select).map(Store::Paged)
        }
        Store::Binned(_) => Err(Error::data("split the data before binning it")),
    }
}

fn rows_of_matrix(matrix: &Matrix<'_>, rows: &[usize]) -> Result<Matrix<'static>> {
    match matrix {
        Matrix::Dense(values) => Ok(Matrix::Dense(values.select(Axis(0), rows).into())),
        Matrix::Sparse(matrix) => sparse_rows(matrix, rows).map(Matrix::Sparse),
    }
}

fn sparse_rows(matrix: &SparseMatrix<'_>, rows: &[usize]) -> Result<SparseMatrix<'static>> {
    let (mut row_starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for (row_indices, row_values) in rows.iter().map(|&row| matrix.row(row)) {
        indices.extend_from_slice(row_indices);
        values.extend_from_slice(row_values);
        row_starts.push(values.len());
    }
    SparseMatrix::new(matrix.n_features(), row_starts, indices, values)
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn every_row_lands_in_one_part_with_its_own_targets() {
        let features = Array2::from_shape_fn((50, 1), |(row, _)| row as f32);
        let data = Dataset::new(features).unwrap().with_labels(0..50).unwrap();
        let data = data.with_weights(0..50).unwrap();
        let parts = data.hold_out(0.2, 7).unwrap();
        assert_eq!(parts.each_ref().map(Dataset::n_rows), [40, 10]);

        let mut seen = Vec::new();
        for part in &parts {
            let Store::Memory(Matrix::Dense(values)) = &part.features.store else {
                panic!("it was dense")
            };
            let labels = part.targets().labels().plane(0);
            assert_eq!(values.column(0).to_vec(), labels);
            assert_eq!(part.targets().weights().unwrap(), labels);
            let error = part.targets().row_error(3, "odd").to_string();
            assert_eq!(error, format!("row {}: odd", labels[3]));
            seen.extend(labels.iter().map(|&label| label as usize));
        }
        seen.sort_unstable();
        assert!(seen.into_iter().eq(0..50));
        assert!(data.hold_out(0.001, 7).is_err());
    }

    #[test]
    fn groups_stay_whole_and_bounds_and_feature_weights_follow() {
        // Each row is labelled with the size of its group.
        let sizes = || (1..=10usize).flat_map(|size| std::iter::repeat_n(size, size));
        let data = Dataset::new(Array2::<f32>::zeros((55, 2))).unwrap();
        let data = data.with_labels(sizes()).unwrap().with_query_ids(sizes()).unwrap();
        let data = data.with_time_bounds(sizes(), sizes()).unwrap();
        let parts = data.with_feature_weights([0, 3]).unwrap().hold_out(0.3, 1).unwrap();
        assert_eq!(parts.each_ref().map(|part| part.targets.groups().unwrap().len()), [7, 3]);
        for part in parts {
            let part = part.to_binned(4, 1).unwrap().into_owned();
            assert_eq!(part.feature_weights().unwrap(), [0.0, 3.0]);
            for rows in part.targets.groups().unwrap() {
                let size = rows.len() as f32;
                for row in rows {
                    assert_eq!(part.targets.labels.plane(0)[row], size);
                    assert_eq!(part.targets.time_bounds().unwrap()[row].times(), [size; 2]);
                }
            }
        }
    }
}
