//! The quantile of split conformal prediction, which intervals and sets of classes share.
//!
//! Each of `n` held-out rows has a nonconformity score. A new row from the same distribution is
//! equally likely to take any rank among them, so the score of rank `⌈(n + 1) c⌉` covers it with
//! probability at least `c`.
//!
//! Weights are scaled to a mean of 1 over the rows that have any, and a rank is then a sum of them.

use rayon::prelude::*;

use super::metadata::ModelMetadata;
use crate::{Error, Result};

/// Keeps a product such as 100 × 0.55 from rounding up past a whole number.
const JUST_UNDER_ONE: f64 = 1.0 - 1e-12;

impl ModelMetadata {
    /// Fails if `n_rows` held-out rows of positive weight are too few to guarantee `coverage`.
    pub fn check_calibration_rows(n_rows: usize, coverage: f64) -> Result<()> {
        let share = coverage * JUST_UNDER_ONE;
        let n_needed = (share / (1.0 - share)).ceil() as usize;
        if n_rows < n_needed {
            return Err(Error::data(format!(
                "intervals that cover {coverage} need at least {n_needed} held-out rows of weight \
                 above 0, and there are {n_rows}"
            )));
        }
        Ok(())
    }
}

/// The score of rank `⌈(n + 1) coverage⌉`. Each of `rows` is a score and a weight.
pub(super) fn conformal_quantile(mut rows: Vec<[f64; 2]>, coverage: f64) -> f64 {
    // A stable sort fixes the order of the floating-point sums.
    rows.par_sort_by(|a, b| a[0].total_cmp(&b[0]));
    let total: f64 = rows.iter().map(|&[_, weight]| weight).sum();
    let needed = (total + total / rows.len() as f64) * coverage * JUST_UNDER_ONE;
    let (mut covered, mut found) = (0.0, f64::NAN);
    for [score, weight] in rows {
        (covered, found) = (covered + weight, score);
        if covered >= needed {
            break;
        }
    }
    found
}
