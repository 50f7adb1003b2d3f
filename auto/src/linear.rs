//! A ridge regression for trees to start from.
//!
//! Trees need many rows to learn a slope, or a small effect of each of many levels. A linear model
//! needs few. Its inputs are functions of a feature's *bin*, so that it is exactly a sum of trees: a
//! number gives its value and its rank, and a category an indicator of each level.

use hedgerow_core::data::{Schema, SparseMatrix};
use hedgerow_core::plugin::{Structure, Task};
use hedgerow_core::{Dataset, Error, Params, Planes, Result};
use rayon::prelude::*;

use crate::column::{BinnedColumn, Bins};
use crate::fold_models::{self, FoldModel};
use crate::folds::{Fold, Splitter};
use crate::problem::Problem;

/// A table of more cells has rows enough for trees, and only its largest categories are included.
const MAX_CELLS: usize = 3_000_000;
const MAX_BINS: usize = 256;
/// The share of the rows at either end whose values are clipped, so that outliers have no leverage.
const CLIPPED_SHARE: f64 = 0.005;
/// The L2 penalties that are tried in turn, in rows, and the rounds for each.
const PENALTIES: [f64; 7] = [1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0];
const ROUNDS: usize = 4;

/// A bin's inputs: each one's position and value. A value of 0 is no input.
type Terms = [(u32, f32); 2];

pub(crate) struct LinearColumn {
    pub(crate) column: BinnedColumn,
    /// For each bin, and last for missing values.
    terms: Vec<Terms>,
}

/// The linear model's inputs for every row.
pub(crate) struct Design {
    pub(crate) columns: Vec<LinearColumn>,
    n_inputs: usize,
    data: Dataset<'static>,
}

/// For each output, a coefficient for each input and then the bias.
pub(crate) type Coefficients = Vec<Vec<f32>>;

impl LinearColumn {
    /// What one output's `coefficients` add to a row in this `bin`.
    pub(crate) fn effect(&self, bin: usize, coefficients: &[f32]) -> f32 {
        self.terms[bin].iter().map(|&(input, value)| value * coefficients[input as usize]).sum()
    }
}

impl Design {
    /// `None` if no feature is suited. The `pooled` features are, however large the table.
    pub(crate) fn new(problem: &Problem<'_>, pooled: &[usize]) -> Result<Option<Self>> {
        let (n_rows, n_features) = (problem.data.n_rows(), problem.data.n_features());
        let is_small = problem.is_dense()
            && n_rows.saturating_mul(n_features * problem.n_outputs()) <= MAX_CELLS;
        let is_weightless =
            |idx: usize| problem.data.feature_weights().is_some_and(|all| all[idx] == 0.0);
        let features = if is_small { (0..n_features).collect() } else { pooled.to_vec() };
        let features = features
            .into_par_iter()
            .filter(|&idx| !problem.is_monotone_in(idx) && !is_weightless(idx));
        let with_terms = |feature_idx| {
            let column = BinnedColumn::new(problem, feature_idx, MAX_BINS)?;
            Ok(LinearColumn { terms: terms_of(problem, &column)?, column })
        };
        let mut columns: Vec<LinearColumn> = features.map(with_terms).collect::<Result<_>>()?;
        columns.retain(|one| one.column.of_row.iter().any(|&bin| bin != one.column.of_row[0]));
        let mut n_inputs = 0;
        for LinearColumn { terms, .. } in &mut columns {
            let first = n_inputs;
            for (input, _) in terms.as_flattened_mut() {
                *input += first;
                n_inputs = n_inputs.max(*input + 1);
            }
        }
        if columns.is_empty() {
            return Ok(None);
        }

        let (mut row_starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in 0..n_rows {
            let terms = columns.iter().flat_map(|one| one.terms[one.column.of_row[row] as usize]);
            for (input, value) in terms.filter(|&(_, value)| value != 0.0) {
                indices.push(input);
                values.push(value);
            }
            row_starts.push(values.len());
        }
        let n_inputs = n_inputs as usize;
        let matrix = SparseMatrix::new(n_inputs, row_starts, indices, values)?;
        let data =
            problem.data.with_features(matrix, numeric_like(problem.data.schema(), n_inputs))?;
        Ok(Some(Self { columns, n_inputs, data }))
    }

    /// Fits each fold with ever smaller penalties, until `loss_of` the out-of-fold margins rises.
    pub(crate) fn fit(
        &self,
        problem: &Problem<'_>,
        splitter: &Splitter,
        folds: &[Fold],
        loss_of: impl Fn(&Planes<f32>) -> Result<f64>,
    ) -> Result<Vec<Coefficients>> {
        let start = problem
            .untrained(numeric_like(problem.constant.schema(), self.n_inputs), "gblinear")?;
        let params = Params::new().set("eta", 1).set("disable_default_eval_metric", true);
        let set_up = |fold: &Fold| {
            let parts = [
                splitter.select(&self.data, &fold.kept)?,
                splitter.select(&self.data, &fold.held_out)?,
            ];
            FoldModel::new(problem, start.clone(), &params, &parts, fold, &splitter.scored)
        };
        let models: Vec<FoldModel> = folds.par_iter().map(set_up).collect::<Result<_>>()?;
        // The hessian of a row that is as likely as not to be in a class is a quarter.
        let is_classifier = matches!(problem.task(), Task::Binary | Task::Multiclass);
        let unit = problem.hessian_unit * if is_classifier { 0.25 } else { 1.0 };
        let weight_of = |fold: &Fold| {
            fold.kept.iter().map(|&row| problem.data.targets().weight(row)).sum::<f64>()
        };
        let weights: Vec<f64> = folds.iter().map(weight_of).collect();

        let zeros = vec![vec![0.0; self.n_inputs + 1]; problem.n_outputs()];
        let (mut best, mut best_loss) = (vec![zeros; folds.len()], f64::INFINITY);
        for penalty in PENALTIES {
            for (model, weight) in models.iter().zip(&weights) {
                model.stepper.change_params(
                    &Params::new().set("lambda", (penalty * unit / weight) as f32),
                )?;
            }
            // Steps under a small penalty may diverge, and the fit before them then stands.
            let margins = fold_models::advance(&models, ROUNDS).and_then(|()| {
                fold_models::out_of_fold(&models, splitter.scored.len(), problem.n_outputs())
            });
            let loss = margins.map_or(Ok(f64::INFINITY), |margins| loss_of(&margins))?;
            if loss >= best_loss {
                break;
            }
            best = models.iter().map(|model| self.coefficients_of(model)).collect::<Result<_>>()?;
            best_loss = loss;
        }
        Ok(best)
    }

    fn coefficients_of(&self, model: &FoldModel) -> Result<Coefficients> {
        match model.stepper.unfinalized_model().booster().structure() {
            Structure::Linear(coefficients) => coefficients.to_dense(self.n_inputs),
            _ => Err(Error::other("the linear booster has no coefficients")),
        }
    }

    /// Adds a `share` of a linear model's output to the `margins` of some `rows`.
    pub(crate) fn add_margins(
        &self,
        coefficients: &Coefficients,
        share: f32,
        rows: &[usize],
        margins: &mut Planes<f32>,
    ) {
        for (output_idx, beta) in coefficients.iter().enumerate() {
            let plane = margins.plane_mut(output_idx);
            plane.iter_mut().for_each(|margin| *margin += share * beta[self.n_inputs]);
            for one in &self.columns {
                let effects: Vec<f32> =
                    (0..one.terms.len()).map(|bin| share * one.effect(bin, beta)).collect();
                let of_row = &one.column.of_row;
                plane
                    .iter_mut()
                    .zip(rows)
                    .for_each(|(margin, &row)| *margin += effects[of_row[row] as usize]);
            }
        }
    }
}

/// A schema of `n_inputs` unnamed numbers, with the labels of a `table`'s.
fn numeric_like(table: &Schema, n_inputs: usize) -> Schema {
    let empty = table.select(&[]).with_feature_names(None).with_missing(Vec::new());
    empty.select(&(0..n_inputs).collect::<Vec<_>>())
}

/// The terms of each bin, with inputs numbered from 0. Input 0 marks a missing value.
fn terms_of(problem: &Problem<'_>, column: &BinnedColumn) -> Result<Vec<Terms>> {
    let (n_bins, missing) = (column.n_bins(), [(0, 1.0), (0, 0.0)]);
    if let Bins::Categories(_) = column.bins
        && n_bins > 2
    {
        return Ok((1..=n_bins as u32)
            .map(|input| [(input, 1.0), (0, 0.0)])
            .chain([missing])
            .collect());
    }
    let values = problem.features().column(column.feature_idx)?;
    let counts = &column.totals(|_| 1.0)[..n_bins];
    let sums = column.totals(|row| values[row].clamp(f32::MIN, f32::MAX).into());
    let n_present: f64 = counts.iter().sum();
    let middle_rank = |before: &mut f64, &count: &f64| {
        *before += count;
        Some((*before - count / 2.0) / n_present)
    };
    let ranks: Vec<f64> = counts.iter().scan(0.0, middle_rank).collect();
    let lowest = ranks.partition_point(|&rank| rank < CLIPPED_SHARE);
    let highest = ranks.partition_point(|&rank| rank <= 1.0 - CLIPPED_SHARE).max(lowest + 1) - 1;
    let mean_of = |bin: usize| sums[bin] / counts[bin];
    let means: Vec<f64> = (0..n_bins).map(|bin| mean_of(bin.clamp(lowest, highest))).collect();

    let centre = |values: &[f64]| {
        values.iter().zip(counts).map(|(x, count)| x * count).sum::<f64>() / n_present
    };
    // Two deviations put a number on the scale of an indicator (Gelman, 2008).
    let standardised = |values: &[f64]| {
        let mean = centre(values);
        let squares: Vec<f64> = values.iter().map(|x| (x - mean) * (x - mean)).collect();
        let scale = 2.0 * centre(&squares).sqrt();
        values
            .iter()
            .map(|x| if scale > 0.0 { ((x - mean) / scale) as f32 } else { 0.0 })
            .collect::<Vec<_>>()
    };
    let terms: Vec<Terms> = match n_bins {
        0..=2 => {
            let second_share = centre(&[0.0, 1.0]) as f32;
            (0..n_bins).map(|bin| [(1, bin as f32 - second_share), (0, 0.0)]).collect()
        }
        _ => standardised(&means)
            .into_iter()
            .zip(standardised(&ranks))
            .map(|(x, rank)| [(1, x), (2, rank)])
            .collect(),
    };
    Ok(terms.into_iter().chain([missing]).collect())
}
