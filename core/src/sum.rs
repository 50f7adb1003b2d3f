//! Sums of floats that do not depend on the order of their terms.

use std::ops::Range;

use hedgerow_support::simd;
use hedgerow_support::threads::{BLOCK_ROWS, blocks, par_blocks};
use rayon::prelude::*;

use crate::{Context, Reduce, Result};

const DIGIT_BITS: u32 = 32;
/// Enough base-2^32 digits for the 2,098 bits that an `f64` can span, and for carries.
const N_DIGITS: usize = 68;
/// The power of two of the lowest digit: that of the smallest `f64`.
const LOWEST_EXPONENT: i32 = -1074;

/// Terms that are added together in SIMD. Their whole numbers of steps cannot overflow 64 bits.
const RUN: usize = 512;
/// The bits of a term that one rounding takes.
const STEP_BITS: i32 = 51;

/// An exact sum of `f64`s, held as one very long fixed-point number.
#[derive(Clone, Debug)]
pub struct ExactSum {
    /// Each item is far wider than a digit, so carries can wait until the end.
    digits: [i128; N_DIGITS],
    /// Whether there were terms of +inf, -inf and NaN.
    non_finite: [i64; 3],
}

impl Default for ExactSum {
    fn default() -> Self {
        Self { digits: [0; N_DIGITS], non_finite: [0; 3] }
    }
}

impl ExactSum {
    /// Adds one term.
    #[inline]
    pub fn add(&mut self, term: f64) {
        if !term.is_finite() {
            self.non_finite[if term.is_nan() { 2 } else { usize::from(term < 0.0) }] = 1;
            return;
        }
        let bits = term.abs().to_bits();
        let position = ((bits >> 52) as u32).max(1) - 1;
        let magnitude = (bits - (u64::from(position) << 52)) as i64;
        let mantissa = if term < 0.0 { -magnitude } else { magnitude };
        self.add_at(position, mantissa);
    }

    /// Adds many terms, several times as fast as one by one.
    pub fn add_all(&mut self, terms: &[f64]) {
        for run in terms.chunks(RUN) {
            let is_added = !simd::is_scalar()
                && simd::vectorized(
                    #[inline(always)]
                    || self.add_run(run),
                );
            if !is_added {
                run.iter().for_each(|&term| self.add(term));
            }
        }
    }

    /// Splits each term into whole numbers of a coarse step and of a fine one, and sums those as
    /// integers (Rump, Ogita and Oishi, 2008). Returns false, and adds nothing, if the largest term
    /// is too near either end of the range of `f64` for that.
    #[inline(always)]
    fn add_run(&mut self, terms: &[f64]) -> bool {
        let exponent_of = |term: &f64| (term.to_bits() >> 52) as i32 & 0x7ff;
        // Every term is below two to this power.
        let ceiling = terms.iter().map(exponent_of).fold(0, i32::max) - 1022;
        if !(-900..900).contains(&ceiling) {
            return terms.iter().fold(true, |are_zero, &term| are_zero & (term == 0.0));
        }
        let steps = [ceiling - STEP_BITS, ceiling - 2 * STEP_BITS];
        // Adding one of these rounds to a whole number of steps, and leaves it in the low bits.
        let rounders = steps.map(|step| 1.5 * f64::from_bits(((step + 52 + 1023) as u64) << 52));
        let split = |term: f64, rounder: f64| {
            let rounded = term + rounder;
            (rounded.to_bits() as i64 - rounder.to_bits() as i64, term - (rounded - rounder))
        };
        let (mut coarse_total, mut fine_total, mut rest_bits) = (0, 0, 0);
        for &term in terms {
            let (coarse, rest) = split(term, rounders[0]);
            let (fine, rest) = split(rest, rounders[1]);
            (coarse_total, fine_total) = (coarse_total + coarse, fine_total + fine);
            rest_bits |= rest.abs().to_bits();
        }
        self.add_at((steps[0] - LOWEST_EXPONENT) as u32, coarse_total);
        self.add_at((steps[1] - LOWEST_EXPONENT) as u32, fine_total);
        if rest_bits != 0 {
            terms
                .iter()
                .for_each(|&term| self.add(split(split(term, rounders[0]).1, rounders[1]).1));
        }
        true
    }

    /// Adds `value` times the bit at `position` of the whole number.
    #[inline]
    fn add_at(&mut self, position: u32, value: i64) {
        self.digits[(position / DIGIT_BITS) as usize] +=
            i128::from(value) << (position % DIGIT_BITS);
    }

    /// Adds all the terms of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.digits.iter_mut().zip(other.digits).for_each(|(digit, more)| *digit += more);
        self.non_finite.iter_mut().zip(other.non_finite).for_each(|(seen, more)| *seen |= more);
    }

    /// The sum of this worker's terms, within two units in the last place.
    pub fn value(&self) -> f64 {
        match self.non_finite.map(|seen| seen != 0) {
            [false, false, false] => {}
            [true, false, false] => return f64::INFINITY,
            [false, true, false] => return f64::NEG_INFINITY,
            _ => return f64::NAN,
        }
        let negative = carried(self.digits)[N_DIGITS - 1] < 0;
        let digits = carried(self.digits.map(|digit| if negative { -digit } else { digit }));
        let place = |idx: usize| LOWEST_EXPONENT + (idx as u32 * DIGIT_BITS) as i32;
        let magnitude: f64 =
            digits.iter().enumerate().map(|(idx, &d)| libm::scalbn(d as f64, place(idx))).sum();
        if negative { -magnitude } else { magnitude }
    }

    /// The values of `n_sums` sums over the rows of all workers, taken in parallel. `add(row, sums)`
    /// adds one row's terms.
    pub fn over_rows(
        n_sums: usize,
        n_rows: usize,
        context: &Context,
        add: impl Fn(usize, &mut [Self]) + Sync,
    ) -> Result<Vec<f64>> {
        Self::over_blocks(n_sums, n_rows, context, &|rows, sums| {
            rows.for_each(|row| add(row, sums))
        })
    }

    /// As [`over_rows`](Self::over_rows), where `add` takes a block of rows.
    // Not generic, so that rayon's code is compiled once and not for every metric and objective.
    pub fn over_blocks(
        n_sums: usize,
        n_rows: usize,
        context: &Context,
        add: &(dyn Fn(Range<usize>, &mut [Self]) + Sync),
    ) -> Result<Vec<f64>> {
        let zeros = || vec![Self::default(); n_sums];
        // Blocks are long enough that merging their sums costs less than computing them.
        let sums = par_blocks(n_rows, BLOCK_ROWS.max(n_sums * N_DIGITS))
            .map(|rows| {
                let mut sums = zeros();
                add(rows, &mut sums);
                sums
            })
            .reduce_with(|mut sums, more| {
                sums.iter_mut().zip(&more).for_each(|(sum, more)| sum.merge(more));
                sums
            });
        Self::totals(&sums.unwrap_or_else(zeros), context)
    }

    /// The value of each of `sums` over all workers, in one exchange.
    pub fn totals(sums: &[Self], context: &Context) -> Result<Vec<f64>> {
        let words_of = |sum: &Self| carried(sum.digits).into_iter().chain(sum.non_finite);
        let mut words: Vec<i64> = sums.iter().flat_map(words_of).collect();
        context.collective().allreduce(&mut words, Reduce::Sum)?;
        let total = |words: &[i64]| Self {
            digits: std::array::from_fn(|idx| words[idx].into()),
            non_finite: std::array::from_fn(|idx| words[N_DIGITS + idx]),
        };
        Ok(words.chunks(N_DIGITS + 3).map(|words| total(words).value()).collect())
    }
}

/// The same number with every digit but the highest in `0..2^32`.
fn carried(digits: [i128; N_DIGITS]) -> [i64; N_DIGITS] {
    let mut carry = 0;
    std::array::from_fn(|idx| {
        let value = digits[idx] + carry;
        carry = value >> DIGIT_BITS;
        if idx + 1 < N_DIGITS { i64::from(value as u32) } else { value as i64 }
    })
}

/// The exact sums of `terms(row)` over the rows of all workers, taken in parallel.
pub fn sum_rows<const N: usize>(
    n_rows: usize,
    context: &Context,
    terms: impl Fn(usize) -> [f64; N] + Sync,
) -> Result<[f64; N]> {
    let totals = ExactSum::over_blocks(N, n_rows, context, &|rows, sums| {
        let mut runs = [[0.0; RUN]; N];
        for span in blocks(rows.len(), RUN) {
            for (idx, offset) in (0..RUN).zip(span.clone()) {
                let terms = terms(rows.start + offset);
                runs.iter_mut().zip(terms).for_each(|(run, term)| run[idx] = term);
            }
            sums.iter_mut().zip(&runs).for_each(|(sum, run)| sum.add_all(&run[..span.len()]));
        }
    })?;
    Ok(std::array::from_fn(|idx| totals[idx]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::RandomKey;

    fn sum(terms: &[f64]) -> f64 {
        sum_rows(terms.len(), &Context::default(), |row| [terms[row]]).unwrap()[0]
    }

    #[test]
    fn huge_terms_cancel_without_a_trace() {
        assert_eq!(sum(&[1e300, -0.1, -1e300]), -0.1);
        assert_eq!(sum(&[f64::MAX, f64::MAX, 5e-324, -f64::MAX, -f64::MAX]), 5e-324);
        assert_eq!(sum(&[]), 0.0);
    }

    #[test]
    fn order_does_not_matter() {
        let key = RandomKey::new(3);
        let mut terms: Vec<f64> =
            (0..50_000).map(|i| (key.uniform(i) - 0.5) * 10f64.powi(i as i32 % 20)).collect();
        let forward = sum(&terms);
        assert!((forward / terms.iter().sum::<f64>() - 1.0).abs() < 1e-9);
        terms.sort_by(f64::total_cmp);
        assert_eq!(sum(&terms), forward);
    }

    #[test]
    fn many_terms_at_once_give_the_digits_of_one_at_a_time() {
        for case in 0..400 {
            let key = RandomKey::new(case);
            let (lowest, spread) = (key.below(0, 2100) as i32 - 1080, 1 << key.below(1, 9));
            let term = |idx: u64| {
                let exponent = (lowest + key.child(0).below(idx, spread) as i32).min(1023);
                let extremes = [1f64.next_down(), -1.0, 0.0];
                let extreme = extremes.get(key.child(2).below(idx, 3 + case as usize % 9));
                libm::scalbn(*extreme.unwrap_or(&(key.child(1).uniform(idx) - 0.5)), exponent)
            };
            let terms: Vec<f64> = (0..key.below(2, 1500) as u64).map(term).collect();
            let (mut together, mut apart) = (ExactSum::default(), ExactSum::default());
            together.add_all(&terms);
            terms.iter().for_each(|&term| apart.add(term));
            assert_eq!(carried(together.digits), carried(apart.digits), "case {case}");
        }
    }

    #[test]
    fn non_finite_terms_behave_as_in_floating_point() {
        assert_eq!(sum(&[1.0, f64::NEG_INFINITY]), f64::NEG_INFINITY);
        assert!(sum(&[f64::INFINITY, f64::NEG_INFINITY]).is_nan());
        assert!(sum(&[f64::NAN]).is_nan());
    }
}
