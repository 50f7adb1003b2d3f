//! Bins a sparse matrix. Time and memory are proportional to the stored values.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use hedgerow_support::memory::{Budget, prefetch};
use hedgerow_support::offsets::{runs_mut, starts};
use hedgerow_support::threads::{BLOCK_ROWS, blocks};
use hedgerow_support::{limits, memory, simd};
use rayon::prelude::*;

use super::column::Column;
use super::encoder::Encoder;
use super::layout::{DenseBins, Layout, SparseBins};
use super::stats::{Binner, ColumnStats, Sample};
use crate::Result;
use crate::matrix::SparseMatrix;

/// Input with at least this share of its cells stored trains faster in the dense layout.
pub(super) const DENSE_ENOUGH: f64 = 0.2;

pub(super) fn bin(matrix: &SparseMatrix<'_>, binner: &Binner) -> Result<(Vec<Column>, Layout)> {
    let choose = |feature_idx, rows: &[u32], values: &[f32]| {
        let stats = count(feature_idx, rows, values, binner);
        let sample = sample(rows, values, binner.sampling_rate(&stats), binner);
        binner.column(stats, sample)
    };
    lay_out(matrix, &StoredFeatures::of(matrix, &[]), choose)
}

/// The statistics of every feature that some row stores.
pub(super) fn column_stats(matrix: &SparseMatrix<'_>, binner: &Binner) -> Vec<ColumnStats> {
    map_columns(matrix, |feature_idx, rows, values| count(feature_idx, rows, values, binner))
}

/// Samples each of the ascending `features` at the matching item of `rates`.
pub(super) fn samples(
    matrix: &SparseMatrix<'_>,
    features: &[usize],
    rates: &[f64],
    binner: &Binner,
) -> Vec<Sample> {
    let taken = map_columns(matrix, |feature_idx, rows, values| {
        let position = features.binary_search(&feature_idx).ok()?;
        Some((position, sample(rows, values, rates[position], binner)))
    });
    let mut samples = vec![Sample::new(); features.len()];
    taken.into_iter().flatten().for_each(|(position, sample)| samples[position] = sample);
    samples
}

/// Encodes the rows with `columns` chosen from the whole table. These rows may store only some of
/// those features.
pub(super) fn encode(matrix: &SparseMatrix<'_>, columns: &[Column]) -> Result<Layout> {
    let find = |feature_idx: usize, _: &[u32], _: &[f32]| {
        let position = columns.binary_search_by_key(&(feature_idx as u32), Column::feature_idx);
        Ok(position.ok().map(|position| columns[position].clone()))
    };
    Ok(lay_out(matrix, &StoredFeatures::of(matrix, columns), find)?.1)
}

/// `choose(feature_idx, rows, values)` gives each stored feature's bins.
fn lay_out(
    matrix: &SparseMatrix<'_>,
    stored: &StoredFeatures,
    choose: impl Fn(usize, &[u32], &[f32]) -> Result<Option<Column>> + Sync,
) -> Result<(Vec<Column>, Layout)> {
    let (entry_starts, column_rows, mut column_codes) = transpose(matrix, stored);
    let columns: Vec<_> = (runs_mut(&mut column_codes, &entry_starts), stored.features())
        .into_par_iter()
        .zip(entry_starts.par_windows(2))
        .map(|((values, feature_idx), ends)| {
            let rows = &column_rows[ends[0]..ends[1]];
            let column = choose(feature_idx, rows, bytemuck::cast_slice(values))?;
            Ok(column.inspect(|column| encode_in_place(column, values)))
        })
        .collect();
    let columns = columns.into_iter().collect::<Result<Vec<Option<Column>>>>()?;
    let entries = entry_starts.windows(2).map(|ends| ends[0]..ends[1]);
    let column_entries: Vec<_> = entries
        .zip(&columns)
        .filter_map(|(entries, column)| column.as_ref().map(|_| entries))
        .collect();
    let (row_starts, row_cells) = Default::default();
    let mut bins = SparseBins { row_starts, row_cells, column_entries, column_rows, column_codes };

    let n_dense_cells = matrix.n_rows() as f64 * bins.column_entries.len() as f64;
    if matrix.indices().len() as f64 >= DENSE_ENOUGH * n_dense_cells {
        let columns: Vec<Column> = columns.into_iter().flatten().collect();
        let dense = densify(&bins, &columns, matrix.n_rows())?;
        return Ok((columns, Layout::Dense(dense)));
    }
    let (row_starts, row_cells) = cells_by_row(matrix, stored, &columns)?;
    (bins.row_starts, bins.row_cells) = (Arc::new(row_starts.into()), row_cells.into());
    Ok((columns.into_iter().flatten().collect(), Layout::Sparse(bins)))
}

/// Calls `each(feature_idx, rows, values)` for every stored feature, in parallel.
pub(super) fn map_columns<T: Send>(
    matrix: &SparseMatrix<'_>,
    each: impl Fn(usize, &[u32], &[f32]) -> T + Sync,
) -> Vec<T> {
    let stored = StoredFeatures::of(matrix, &[]);
    let (entry_starts, rows, bits) = transpose(matrix, &stored);
    let columns = stored.features().into_par_iter().zip(entry_starts.par_windows(2));
    let visit = |(feature_idx, ends): (usize, &[usize])| {
        each(feature_idx, &rows[ends[0]..ends[1]], bytemuck::cast_slice(&bits[ends[0]..ends[1]]))
    };
    columns.map(visit).collect()
}

/// The features that some row stores, as a bitmap with prefix counts that give each one's rank.
struct StoredFeatures {
    words: Vec<u64>,
    n_before: Vec<usize>,
    /// Whether every feature is stored.
    are_all: bool,
}

impl StoredFeatures {
    /// The features stored in `matrix`, and the features of `columns`.
    fn of(matrix: &SparseMatrix<'_>, columns: &[Column]) -> Self {
        let words: Vec<AtomicU64> =
            (0..matrix.n_features().div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
        matrix.indices().par_chunks(BLOCK_ROWS).for_each(|indices| {
            for &feature_idx in indices {
                let (word, bit) = (&words[feature_idx as usize / 64], 1 << (feature_idx % 64));
                if word.load(Relaxed) & bit == 0 {
                    word.fetch_or(bit, Relaxed);
                }
            }
        });
        let mut words: Vec<u64> = words.into_iter().map(AtomicU64::into_inner).collect();
        for feature_idx in columns.iter().map(Column::feature_idx) {
            words[feature_idx as usize / 64] |= 1 << (feature_idx % 64);
        }
        let n_before = starts(words.iter().map(|word| word.count_ones() as usize));
        Self { are_all: n_before[words.len()] == matrix.n_features(), n_before, words }
    }

    fn len(&self) -> usize {
        self.n_before[self.words.len()]
    }

    fn features(&self) -> Vec<usize> {
        let words = self.words.iter().enumerate().filter(|&(_, &word)| word != 0);
        let set_bits = |(idx, &word): (usize, &u64)| {
            (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| idx * 64 + bit)
        };
        words.flat_map(set_bits).collect()
    }

    /// How many stored features come before this one.
    #[inline(always)]
    fn rank(&self, feature_idx: u32) -> usize {
        if self.are_all {
            return feature_idx as usize;
        }
        let word_idx = feature_idx as usize / 64;
        let below = self.words[word_idx] & ((1 << (feature_idx % 64)) - 1);
        self.n_before[word_idx] + below.count_ones() as usize
    }
}

/// Transposes to column order. Returns each stored feature's first entry, and the entries' rows and
/// value bits.
fn transpose(
    matrix: &SparseMatrix<'_>,
    stored: &StoredFeatures,
) -> (Vec<usize>, Vec<u32>, Vec<u32>) {
    /// The prefetch distance in entries. Without it, stores that miss the cache would wait one
    /// after another.
    const AHEAD: usize = 24;
    let n_entries = matrix.indices().len();
    // Each part has a cursor for every column, so many columns allow only a few parts.
    let n_parts = (n_entries / (4 * stored.len() + 1)).clamp(1, 2 * rayon::current_num_threads());
    let parts: Vec<_> = blocks(matrix.n_rows(), matrix.n_rows().div_ceil(n_parts).max(1)).collect();
    let count = |rows: &Range<usize>| {
        let entries = matrix.row_starts()[rows.start]..matrix.row_starts()[rows.end];
        let mut counts = vec![0; stored.len()];
        matrix.indices()[entries].iter().for_each(|&idx| counts[stored.rank(idx)] += 1);
        counts
    };
    let mut cursors: Vec<Vec<usize>> = parts.par_iter().map(count).collect();
    let mut entry_starts = vec![0];
    let mut next = 0;
    for column_idx in 0..stored.len() {
        for cursors in &mut cursors {
            next += std::mem::replace(&mut cursors[column_idx], next);
        }
        entry_starts.push(next);
    }

    // The parts write to distinct but interleaved places. Relaxed stores are plain stores.
    let slots =
        || memory::zeroed::<u32>(n_entries).into_iter().map(AtomicU32::new).collect::<Vec<_>>();
    let (column_rows, column_values) = rayon::join(slots, slots);
    parts.into_par_iter().zip(cursors).for_each(|(rows, mut cursors)| {
        let mut ahead = matrix.indices().iter().skip(matrix.row_starts()[rows.start] + AHEAD);
        for row in rows {
            let (indices, values) = matrix.row(row);
            for (&feature_idx, value) in indices.iter().zip(values) {
                if let Some(cursor) = ahead.next().map(|&idx| cursors[stored.rank(idx)]) {
                    prefetch(&column_rows, cursor);
                    prefetch(&column_values, cursor);
                }
                let cursor = &mut cursors[stored.rank(feature_idx)];
                column_rows[*cursor].store(row as u32, Relaxed);
                column_values[*cursor].store(value.to_bits(), Relaxed);
                *cursor += 1;
            }
        }
    });
    let plain = |slots: Vec<AtomicU32>| slots.into_iter().map(AtomicU32::into_inner).collect();
    (entry_starts, plain(column_rows), plain(column_values))
}

fn count(feature_idx: usize, rows: &[u32], values: &[f32], binner: &Binner) -> ColumnStats {
    let mut stats = binner.empty_stats(feature_idx);
    binner.count(&mut stats, values, |idx| rows[idx] as usize);
    stats
}

fn sample(rows: &[u32], values: &[f32], rate: f64, binner: &Binner) -> Sample {
    (rows.iter().map(|&row| row as usize).zip(values))
        .filter(|&(row, _)| rate > 0.0 && binner.sampling_rank(row) < rate)
        .filter_map(|(row, &value)| binner.sample_entry(row, value))
        .collect()
}

/// Replaces the bits of each of a column's values with its code.
fn encode_in_place(column: &Column, entries: &mut [u32]) {
    let (encoder, mut values) = (Encoder::new(column), [0.0; 256]);
    for codes in entries.chunks_mut(values.len()) {
        let values = &mut values[..codes.len()];
        values.copy_from_slice(bytemuck::cast_slice(codes));
        simd::vectorized(
            #[inline(always)]
            || encoder.encode(values, codes),
        );
    }
}

fn densify(sparse: &SparseBins, columns: &[Column], n_rows: usize) -> Result<DenseBins> {
    let mut dense = DenseBins::zeroed(columns, n_rows, &Budget::default())?;
    dense.writers().into_par_iter().enumerate().for_each(|(column_idx, mut writer)| {
        let mut all_codes = vec![columns[column_idx].n_bins() as u32; n_rows];
        let (rows, codes) = sparse.column(column_idx);
        rows.iter().zip(codes).for_each(|(&row, &code)| all_codes[row as usize] = code);
        writer.write(&all_codes);
    });
    Ok(dense)
}

/// Each row's first entry, and each entry's histogram cell. `columns` has one item for each
/// stored feature.
fn cells_by_row(
    matrix: &SparseMatrix<'_>,
    stored: &StoredFeatures,
    columns: &[Option<Column>],
) -> Result<(Vec<usize>, Vec<u32>)> {
    let cell_starts =
        starts(columns.iter().map(|column| column.as_ref().map_or(0, Column::n_bins)));
    limits::check("bins", cell_starts[columns.len()], u32::MAX as usize)?;
    // Flags and counts mostly fall in their first bin, and this small table finds those without a
    // search.
    let first_bins: Vec<(f32, u32)> = (columns.iter().zip(&cell_starts))
        .map(|(column, &first_cell)| {
            let cut = column.as_ref().and_then(|column| column.threshold(1));
            (cut.unwrap_or(f32::NAN), first_cell as u32)
        })
        .collect();
    Ok(cells_of_rows(matrix, |feature_idx, value| {
        let rank = stored.rank(feature_idx);
        match first_bins[rank] {
            (cut, first_cell) if value < cut => Some(first_cell),
            (_, first_cell) => columns[rank].as_ref()?.cell(value, first_cell as usize),
        }
    }))
}

/// Each row's first entry, and the `cell(feature_idx, value)` of each entry that has one.
pub(super) fn cells_of_rows(
    matrix: &SparseMatrix<'_>,
    cell: impl Fn(u32, f32) -> Option<u32> + Sync,
) -> (Vec<usize>, Vec<u32>) {
    const TASK_ROWS: usize = 1024;
    let entry_starts = matrix.row_starts();
    let first_entries = entry_starts[..matrix.n_rows()].iter().step_by(TASK_ROWS);
    let task_starts: Vec<usize> = first_entries.chain(entry_starts.last()).copied().collect();
    let mut row_starts = vec![0; entry_starts.len()];
    let mut cells = memory::zeroed(matrix.indices().len());
    let tasks = (runs_mut(&mut cells, &task_starts), row_starts[1..].par_chunks_mut(TASK_ROWS));
    let kept: Vec<&[u32]> = (tasks.into_par_iter().enumerate())
        .map(|(task_idx, (cells, row_ends))| {
            let mut n_kept = 0;
            for (row, end) in (task_idx * TASK_ROWS..).zip(row_ends) {
                let (indices, values) = matrix.row(row);
                for found in indices.iter().zip(values).filter_map(|(&idx, &x)| cell(idx, x)) {
                    cells[n_kept] = found;
                    n_kept += 1;
                }
                *end = n_kept;
            }
            &cells[..n_kept]
        })
        .collect();
    let kept_starts = starts(kept.iter().map(|cells| cells.len()));
    let row_ends = row_starts[1..].par_chunks_mut(TASK_ROWS).zip(&kept_starts);
    row_ends.for_each(|(ends, start)| ends.iter_mut().for_each(|end| *end += start));
    if kept_starts == task_starts {
        return (row_starts, cells);
    }
    let mut closed_up = memory::zeroed(kept_starts[kept.len()]);
    let runs = (runs_mut(&mut closed_up, &kept_starts), kept).into_par_iter();
    runs.for_each(|(to, from)| to.copy_from_slice(from));
    (row_starts, closed_up)
}
