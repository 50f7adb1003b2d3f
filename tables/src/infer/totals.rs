//! Detects a last row whose numbers are the sums of the rows above it. The test is numeric and
//! looks for no label such as "Total", so it works in any language.

use std::collections::BTreeMap;

use hedgerow_core::data::Unit;
use hedgerow_core::math::MinMax;

use crate::cell::TypeHint;
use crate::parse::{Block, ColumnChunk, ParsedRows};

/// The relative tolerance of a sum. A spreadsheet may export rounded numbers but sum the exact
/// ones.
const TOLERANCE: f64 = 1e-3;

/// The running sums of each file's columns, by the file's index.
#[derive(Default)]
pub(crate) struct Totals(BTreeMap<usize, File>);

#[derive(Default)]
struct File {
    columns: Vec<Sums>,
    n_rows: usize,
    last_row: usize,
    last_location: String,
}

#[derive(Clone, Default)]
struct Sums {
    /// The sum over all rows but the last.
    sum: f64,
    n_summed: usize,
    largest: f64,
    /// The last row's value, if it is a number.
    last: Option<f64>,
    unlabelled_sum: f64,
    n_strings: usize,
    has_dates: bool,
}

impl Totals {
    /// Adds the next rows. If they `are_all` of the table, a file whose last block rules out totals
    /// is skipped without being summed.
    pub(crate) fn add(&mut self, rows: &ParsedRows, are_all: bool) {
        let mut n_rows = 0;
        for blocks in rows.blocks.chunk_by(|a, b| a.file_idx == b.file_idx) {
            n_rows += blocks.iter().map(|block| block.lines.n_rows()).sum::<usize>();
            let last = blocks.iter().rev().find_map(|block| Some((block, block.last_row?)));
            if blocks[0].sparse.is_some()
                || are_all && last.is_none_or(|(block, _)| !ends_in_its_largest(block))
            {
                continue;
            }
            let file = self.0.entry(blocks[0].file_idx).or_default();
            file.columns.resize(blocks[0].chunks.len(), Sums::default());
            for block in blocks {
                file.n_rows += block.lines.n_rows();
                file.columns
                    .iter_mut()
                    .zip(&block.chunks)
                    .for_each(|(sums, chunk)| sums.add(chunk));
            }
            if let Some((_, last_row)) = last {
                (file.last_row, file.last_location) = (last_row, rows.locations.name(n_rows - 1));
            }
        }
    }

    /// The file index, row number and location of each row of totals.
    pub(crate) fn found(&self) -> impl Iterator<Item = (usize, usize, &str)> {
        let files = self.0.iter().filter(|(_, file)| file.ends_in_totals());
        files.map(|(&file_idx, file)| (file_idx, file.last_row, file.last_location.as_str()))
    }
}

fn ends_in_its_largest(block: &Block) -> bool {
    block.chunks.iter().filter(|chunk| chunk.n_strings <= 1).any(|chunk| {
        let mut above = chunk.numbers();
        above
            .next_back()
            .is_some_and(|last| !last.is_nan() && !above.any(|x| x.abs() >= last.abs()))
    })
}

impl File {
    /// Whether the last row holds totals. One column may match by chance in a small or sparse
    /// table, so the matching columns are weighed against the others.
    fn ends_in_totals(&self) -> bool {
        /// With fewer rows than this, two columns may match by chance, as 1, 2, 3 and 10, 20, 30
        /// do.
        const MIN_ROWS: usize = 6;
        let (mut ratios, mut n_against) = (Vec::new(), 0);
        // Allow one string in a numeric column, for a label such as `Total`.
        for sums in self.columns.iter().filter(|sums| sums.n_strings <= 1 && !sums.has_dates) {
            let Some(last) = sums.last else { continue };
            let is_near = |value: f64| (last - value).abs() <= TOLERANCE * last.abs();
            let is_sum = is_near(sums.sum) || is_near(sums.sum + sums.unlabelled_sum);
            let is_mean = (last - sums.sum / sums.n_summed as f64).abs() <= 0.01 * sums.largest;
            if is_sum && last.abs() > sums.largest && sums.largest > 0.0 {
                ratios.push(last.abs() / sums.largest);
            } else if !is_sum && !is_mean {
                n_against += 1;
            }
        }
        let n_above = |ratio: f64| ratios.iter().filter(|&&found| found > ratio).count();
        match n_against {
            0 => n_above(2.0) > 0 || (ratios.len() > 1 && self.n_rows >= MIN_ROWS),
            _ => n_above(2.0) > n_against || 10 * n_above(10.0) >= n_against,
        }
    }
}

impl Sums {
    fn add(&mut self, chunk: &ColumnChunk) {
        self.unlabelled_sum += chunk.unlabelled_sum;
        self.n_strings += chunk.n_strings;
        self.has_dates |= [Unit::Date, Unit::Timestamp]
            .iter()
            .any(|&unit| chunk.type_hints.has(TypeHint::Unit(unit)));
        let mut above = chunk.numbers();
        let Some(last) = above.next_back().filter(|_| self.n_strings <= 1) else { return };
        let (n_above, numbers) = (above.len(), above.filter(|number| !number.is_nan()));
        for number in self.last.into_iter().chain(numbers) {
            (self.sum, self.n_summed) = (self.sum + number, self.n_summed + 1);
            self.largest = self.largest.larger(number.abs());
        }
        let is_string = chunk.strings.values().any(|entry| entry.first_row == n_above);
        self.last = (last.is_finite() && !is_string).then_some(last);
    }
}
