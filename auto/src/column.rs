//! One feature's values in bins. They do not depend on the labels, so all folds share them.

use std::cmp::Reverse;

use hedgerow_core::Result;
use hedgerow_support::limits::MAX_CATEGORIES;
use rustc_hash::FxHashMap;

use crate::problem::Problem;

pub(crate) enum Bins {
    /// The lowest value of each bin. The first is minus infinity.
    Ranges(Vec<f32>),
    /// The code of each category that some row has, from the most frequent.
    Categories(Vec<u32>),
}

pub(crate) struct BinnedColumn {
    pub(crate) feature_idx: usize,
    pub(crate) bins: Bins,
    /// Each row's bin. A missing value's is [`n_bins`](Self::n_bins).
    pub(crate) of_row: Vec<u32>,
}

impl BinnedColumn {
    /// A numeric feature gets up to `max_bins` bins, at its quantiles.
    pub(crate) fn new(problem: &Problem<'_>, feature_idx: usize, max_bins: usize) -> Result<Self> {
        let values = problem.features().column(feature_idx)?;
        let (bins, of_row) = match problem.data.schema().categories(feature_idx) {
            Some(_) => {
                let is_code = |x: &f32| {
                    x.is_nan() || (x.fract() == 0.0 && (0.0..MAX_CATEGORIES as f32).contains(x))
                };
                if let Some(row) = values.iter().position(|value| !is_code(value)) {
                    let feature = problem.data.schema().describe_feature(feature_idx);
                    let problem_text = format!(
                        "{feature} is categorical, and {} is no category's code",
                        values[row]
                    );
                    return Err(problem.data.targets().row_error(row, problem_text));
                }
                by_frequency(&values)
            }
            None => by_quantile(&values, max_bins),
        };
        Ok(Self { feature_idx, bins, of_row })
    }

    pub(crate) fn n_bins(&self) -> usize {
        match &self.bins {
            Bins::Ranges(starts) => starts.len(),
            Bins::Categories(codes) => codes.len(),
        }
    }

    /// The code of each bin of a category. A number has none.
    pub(crate) fn codes(&self) -> &[u32] {
        if let Bins::Categories(codes) = &self.bins { codes } else { &[] }
    }

    /// The sum of `term(row)` in each bin, and last over the missing values.
    pub(crate) fn totals(&self, term: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut totals = vec![0.0; self.n_bins() + 1];
        self.of_row.iter().enumerate().for_each(|(row, &bin)| totals[bin as usize] += term(row));
        totals
    }
}

fn by_frequency(values: &[f32]) -> (Bins, Vec<u32>) {
    let mut counts = FxHashMap::<u32, u32>::default();
    values.iter().filter(|x| !x.is_nan()).for_each(|&x| *counts.entry(x as u32).or_default() += 1);
    let mut codes: Vec<u32> = counts.keys().copied().collect();
    codes.sort_unstable_by_key(|code| (Reverse(counts[code]), *code));
    let bins: FxHashMap<u32, u32> = codes.iter().copied().zip(0..).collect();
    let bin_of = |&x: &f32| if x.is_nan() { codes.len() as u32 } else { bins[&(x as u32)] };
    let of_row = values.iter().map(bin_of).collect();
    (Bins::Categories(codes), of_row)
}

fn by_quantile(values: &[f32], max_bins: usize) -> (Bins, Vec<u32>) {
    let mut sorted: Vec<f32> = values.iter().filter(|x| !x.is_nan()).map(|x| x + 0.0).collect();
    sorted.sort_unstable_by(f32::total_cmp);
    let mut starts: Vec<f32> =
        sorted.iter().step_by(sorted.len().div_ceil(max_bins).max(1)).copied().collect();
    starts.dedup();
    starts.iter_mut().take(1).for_each(|first| *first = f32::NEG_INFINITY);
    let bin_of = |&x: &f32| match x.is_nan() {
        true => starts.len() as u32,
        false => starts.partition_point(|&start| start <= x) as u32 - 1,
    };
    let of_row = values.iter().map(bin_of).collect();
    (Bins::Ranges(starts), of_row)
}
