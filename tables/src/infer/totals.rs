//! Finds a last row whose numbers are the sums of the rows above it. No word decides that, so it
//! works in any language.

use std::collections::BTreeMap;

use hedgerow_core::data::Unit;

use crate::cell::Clue;
use crate::parse::{Block, ColumnChunk, Rows};

/// A sheet may show its numbers rounded, and sum them as they are.
const TOLERANCE: f64 = 1e-3;

/// The sums of each file's columns.
#[derive(Default)]
pub(crate) struct Totals(BTreeMap<usize, File>);

#[derive(Default)]
struct File {
    columns: Vec<Sums>,
    n_rows: usize,
    last_row: usize,
    last_place: String,
}

#[derive(Clone, Default)]
struct Sums {
    /// Over the rows above the last.
    sum: f64,
    n_summed: usize,
    largest: f64,
    /// Nothing, unless it is a number.
    last: Option<f64>,
    unlabelled_sum: f64,
    n_words: usize,
    has_dates: bool,
}

impl Totals {
    /// Takes in the next rows. If they are `all` that there are, a file's last block can rule it out
    /// before anything is summed.
    pub(crate) fn add(&mut self, rows: &Rows, are_all: bool) {
        let mut n_rows = 0;
        for blocks in rows.blocks.chunk_by(|a, b| a.file_idx == b.file_idx) {
            n_rows += blocks.iter().map(|block| block.lines.n_rows()).sum::<usize>();
            let last = blocks.iter().rev().find_map(|block| Some((block, block.last_row?)));
            if blocks[0].sparse.is_some()
                || are_all && last.is_none_or(|its| !ends_in_its_largest(its.0))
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
                (file.last_row, file.last_place) = (last_row, rows.places.name(n_rows - 1));
            }
        }
    }

    /// The file, the row and the place of each row of totals.
    pub(crate) fn found(&self) -> impl Iterator<Item = (usize, usize, &str)> {
        let files = self.0.iter().filter(|(_, file)| file.ends_in_totals());
        files.map(|(&file_idx, file)| (file_idx, file.last_row, file.last_place.as_str()))
    }
}

fn ends_in_its_largest(block: &Block) -> bool {
    block.chunks.iter().filter(|chunk| chunk.n_words <= 1).any(|chunk| {
        chunk.values.split_last().is_some_and(|(last, above)| {
            !last.is_nan() && !above.iter().any(|x| x.abs() >= last.abs())
        })
    })
}

impl File {
    /// One column may match by chance in a small or a sparse table, so the evidence is weighed.
    fn ends_in_totals(&self) -> bool {
        /// In fewer rows, two columns may be sums by chance, as in 1, 2, 3 beside 10, 20, 30.
        const MIN_ROWS: usize = 6;
        let (mut ratios, mut n_against) = (Vec::new(), 0);
        // A word such as `Total` may stand in a column of numbers.
        for sums in self.columns.iter().filter(|sums| sums.n_words <= 1 && !sums.has_dates) {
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
        let n_above = |ratio: f64| ratios.iter().filter(|&&own| own > ratio).count();
        match n_against {
            0 => n_above(2.0) > 0 || (ratios.len() > 1 && self.n_rows >= MIN_ROWS),
            _ => n_above(2.0) > n_against || 10 * n_above(10.0) >= n_against,
        }
    }
}

impl Sums {
    fn add(&mut self, chunk: &ColumnChunk) {
        self.unlabelled_sum += chunk.unlabelled_sum;
        self.n_words += chunk.n_words;
        self.has_dates |=
            [Unit::Date, Unit::Timestamp].iter().any(|&unit| chunk.clues.has(Clue::Unit(unit)));
        let Some((&last, above)) = chunk.values.split_last().filter(|_| self.n_words <= 1) else {
            return;
        };
        let numbers = above.iter().filter(|value| !value.is_nan()).map(|&value| f64::from(value));
        for number in self.last.into_iter().chain(numbers) {
            (self.sum, self.n_summed) = (self.sum + number, self.n_summed + 1);
            self.largest = self.largest.max(number.abs());
        }
        let is_word = chunk.words.values().any(|word| word.first_row == above.len());
        self.last = (last.is_finite() && !is_word).then_some(last.into());
    }
}
