//! Encodes one fold's rows, and turns a split on an encoded column back into one on the table's.
//!
//! A level's *target statistic* is its Newton step from the constant model, shrunk toward 0. A
//! training row's statistic leaves out its own part of the rows, or the trees would read its label
//! there. A threshold on such a column is a set of levels, so the model needs no encoder:
//!
//! ```text
//! oak 0.3   ash -0.2   yew 0.1   other 0     "below 0.05"  ->  {oak, yew} go right
//! ```

use hedgerow_core::data::{AlignedFeatures, Schema};
use hedgerow_core::tree::{Rule, Split};
use hedgerow_core::{Constraints, Dataset, Result};
use hedgerow_support::threads::blocks;
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use crate::column::BinnedColumn;
use crate::encoding::{Encoding, Input, MAX_LEVELS};
use crate::problem::Problem;

/// The parts into which training rows are divided, so that a row's statistic can leave its own out.
pub(crate) const N_PARTS: usize = 5;
/// A statistic is shrunk as if so many more rows had no gradient.
const PRIOR_ROWS: f64 = 10.0;
const BLOCK_ROWS: usize = 1024;

/// A level's value without each part of the training rows, and then its value from all of them.
type LevelValues = [f32; N_PARTS + 1];

pub(crate) struct Encoder<'e> {
    /// The table's schema, with the parts of its dates.
    schema: &'e Schema,
    /// Empty if trees are grown on the table as it is.
    inputs: Vec<Input<'e>>,
    /// For each input that is not a feature, each level's values.
    tables: Vec<Vec<LevelValues>>,
}

impl<'e> Encoder<'e> {
    /// Fits the [inputs](Encoding::inputs) for `max_levels` to some `rows`, of which each is in the
    /// part `part_of(row)`.
    pub(crate) fn new(
        encoding: &'e Encoding,
        max_levels: usize,
        problem: &Problem<'_>,
        rows: &[usize],
        part_of: impl Fn(usize) -> usize,
    ) -> Self {
        let table = |input: &Input<'_>| match *input {
            Input::Feature(_) => Vec::new(),
            Input::Count(column) => {
                let mut counts = vec![0usize; n_levels(column) + 1];
                rows.iter().for_each(|&row| counts[level_of(column, row)] += 1);
                counts.into_iter().map(|count| [count as f32; N_PARTS + 1]).collect()
            }
            Input::Statistic(column, output_idx) => {
                let pairs = problem.gradients.plane(output_idx);
                let mut sums = vec![[[0.0; 2]; N_PARTS]; n_levels(column) + 1];
                for &row in rows {
                    let [g, h] = &mut sums[level_of(column, row)][part_of(row)];
                    (*g, *h) = (*g + f64::from(pairs[row].g), *h + f64::from(pairs[row].h));
                }
                statistics(&sums, rows.len())
            }
        };
        let inputs = encoding.inputs(max_levels);
        Self { schema: &encoding.schema, tables: inputs.iter().map(table).collect(), inputs }
    }

    /// The table's feature that each input comes from.
    fn sources(&self) -> Vec<usize> {
        let source = |input: &Input<'_>| match *input {
            Input::Feature(feature_idx) => self.schema.source_of(feature_idx),
            Input::Statistic(column, _) | Input::Count(column) => column.feature_idx,
        };
        self.inputs.iter().map(source).collect()
    }

    /// The schema of the encoded columns, with the labels of a `table`'s.
    pub(crate) fn schema_like(&self, table: &Schema) -> Schema {
        if self.inputs.is_empty() {
            return table.clone().with_left_out(Default::default());
        }
        let all = table.select(&self.sources()).with_feature_names(None);
        let is_kept = |idx: usize| matches!(self.inputs[idx], Input::Feature(_));
        let kept = all.categorical_features().filter(|&(idx, _)| is_kept(idx));
        let kept = kept.map(|(idx, categories)| (idx, categories.clone())).collect();
        // The values are already less their origins, with NaN for their markers.
        all.with_categorical(kept).with_origins(Default::default()).with_missing(Vec::new())
    }

    /// The table's `constraints`, for the encoded columns.
    pub(crate) fn constraints(&self, constraints: &Constraints) -> Constraints {
        if self.inputs.is_empty() || constraints.is_empty() {
            return constraints.clone();
        }
        let sources = self.sources();
        let sign = |&source: &usize| constraints.monotone.get(source).copied().unwrap_or(0);
        let inputs_of = |group: &[u32]| {
            let is_member = |&idx: &u32| group.contains(&(sources[idx as usize] as u32));
            (0..sources.len() as u32).filter(is_member).collect()
        };
        let interaction = constraints.interaction.iter().map(|group| inputs_of(group)).collect();
        Constraints { monotone: sources.iter().map(sign).collect(), interaction }
    }

    /// Encodes `data`, which is a copy of these `rows`. A row in the part [`N_PARTS`] is not one of
    /// the training rows.
    pub(crate) fn encode(
        &self,
        data: Dataset<'static>,
        rows: &[usize],
        part_of: impl Fn(usize) -> usize + Sync,
    ) -> Result<Dataset<'static>> {
        let Self { schema, inputs, tables } = self;
        if inputs.is_empty() {
            return Ok(data);
        }
        let data = data.with_schema(Schema::clone(schema))?;
        let all: Vec<u32> = (0..(schema.n_features() + schema.date_parts().len()) as u32).collect();
        let features = AlignedFeatures::as_is(&data);
        let (selection, mut values) =
            (features.select(&all), Array2::zeros((rows.len(), inputs.len())));
        let pieces =
            values.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS).zip(blocks(rows.len(), BLOCK_ROWS));
        pieces.collect::<Vec<_>>().into_par_iter().for_each(|(mut piece, span)| {
            let mut reader = selection.reader();
            let given = reader.read(span.clone()).chunks(all.len()).zip(&rows[span]);
            for (mut cells, (given, &row)) in piece.rows_mut().into_iter().zip(given) {
                let part = part_of(row);
                for ((cell, input), table) in cells.iter_mut().zip(inputs).zip(tables) {
                    *cell = match *input {
                        Input::Feature(feature_idx) => given[feature_idx],
                        Input::Statistic(column, _) | Input::Count(column) => {
                            table[level_of(column, row)][part]
                        }
                    };
                }
            }
        });
        let encoded = data.with_features(values, self.schema_like(schema))?;
        let weights =
            |all: &[f32]| self.sources().into_iter().map(|idx| all[idx]).collect::<Vec<_>>();
        data.feature_weights()
            .map(weights)
            .into_iter()
            .try_fold(encoded, Dataset::with_feature_weights)
    }

    /// A split on an encoded column as one on the table's, and whether its sides have changed places.
    pub(crate) fn decode(&self, split: &Split) -> (Split, bool) {
        let input_idx = split.feature_idx as usize;
        let column = match self.inputs.get(input_idx) {
            None => return (split.clone(), false),
            Some(&Input::Feature(idx)) => {
                return (Split::new(idx as u32, split.rule.clone(), split.missing_left), false);
            }
            Some(&(Input::Statistic(column, _) | Input::Count(column))) => column,
        };
        let goes_left = |level: usize| split.goes_left(self.tables[input_idx][level][N_PARTS]);
        // Codes that are not listed go left, so the pooled and the missing levels must.
        let others_go_left = goes_left(n_levels(column));
        let apart = (0..n_levels(column)).filter(|&level| goes_left(level) != others_go_left);
        let mut codes: Vec<u32> = apart.map(|level| column.codes()[level]).collect();
        codes.sort_unstable();
        (Split::new(column.feature_idx as u32, Rule::RightCategories(codes), true), !others_go_left)
    }
}

/// The levels that have a statistic of their own. All others are the level after the last.
fn n_levels(column: &BinnedColumn) -> usize {
    column.n_bins().min(MAX_LEVELS)
}

fn level_of(column: &BinnedColumn, row: usize) -> usize {
    (column.of_row[row] as usize).min(MAX_LEVELS)
}

/// Each level's statistics, given its `sums` of g and h in each part of `n_rows` rows.
fn statistics(sums: &[[[f64; 2]; N_PARTS]], n_rows: usize) -> Vec<LevelValues> {
    let total = |parts: &[[f64; 2]]| parts.iter().fold([0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
    let [all_g, all_h] = total(sums.as_flattened());
    let (common_step, prior) = (all_g / all_h, PRIOR_ROWS * all_h / n_rows as f64);
    let of_level = |parts: &[[f64; 2]; N_PARTS]| {
        let [g, h] = total(parts);
        std::array::from_fn(|part| {
            let [own_g, own_h] = parts.get(part).copied().unwrap_or_default();
            let (g, h) = (g - own_g, h - own_h);
            let step = ((common_step * h - g) / (h + prior)) as f32;
            if step.is_finite() { step } else { 0.0 }
        })
    };
    sums.iter().map(of_level).collect()
}
