//! Keeps the lowest and the highest few of many keys, without sorting them all.

use std::ops::RangeInclusive;

/// The keys are thinned out when they are this many times those that one end needs.
const SLACK: usize = 5;

/// The `n` lowest and the `n` highest of some distinct keys.
pub(super) struct Ends {
    n: usize,
    keys: Vec<u64>,
    /// Keys between these two have `n` others on either side.
    middle: [u64; 2],
}

impl Ends {
    pub(super) fn new(n: usize) -> Self {
        Self { n, keys: Vec::with_capacity(2 * n), middle: [0, 0] }
    }

    /// Two keys between which no further key can reach an end.
    pub(super) fn middle(&self) -> [u64; 2] {
        self.middle
    }

    /// Whether some of these keys might reach an end.
    #[inline(always)]
    pub(super) fn could_take(&self, keys: RangeInclusive<u64>) -> bool {
        *keys.start() <= self.middle[0] || *keys.end() >= self.middle[1]
    }

    #[inline(always)]
    pub(super) fn push(&mut self, key: u64) {
        if self.could_take(key..=key) {
            self.keys.push(key);
            if self.keys.len() > SLACK * self.n {
                self.drop_middle();
            }
        }
    }

    /// The lowest keys ascending, and the highest descending.
    pub(super) fn finish(mut self) -> [Vec<u64>; 2] {
        self.drop_middle();
        self.keys.sort_unstable();
        let highest = self.keys.iter().rev().take(self.n).copied().collect();
        self.keys.truncate(self.n);
        [self.keys, highest]
    }

    fn drop_middle(&mut self) {
        let Some(n_middle) = self.keys.len().checked_sub(2 * self.n).filter(|&n| n > 1) else {
            return;
        };
        let (_, &mut low, above) = self.keys.select_nth_unstable(self.n);
        let (_, &mut high, _) = above.select_nth_unstable(n_middle - 2);
        self.middle = [low, high];
        self.keys.drain(self.n..self.n + n_middle);
    }
}

#[cfg(test)]
mod tests {
    use hedgerow_core::random::RandomKey;

    use super::*;

    #[test]
    fn the_ends_are_those_of_a_full_sort() {
        for case in 0..300 {
            let random = RandomKey::new(case);
            let (n, len) = (random.below(0, 9), random.below(1, 300) as u64);
            let mut keys: Vec<u64> = (0..len).map(|idx| random.child(0).bits(idx)).collect();
            let mut ends = Ends::new(n);
            keys.iter().for_each(|&key| ends.push(key));
            keys.sort_unstable();
            let [lowest, highest] = ends.finish();
            assert!(lowest.iter().eq(keys.iter().take(n)), "case {case}");
            assert!(highest.iter().eq(keys.iter().rev().take(n)), "case {case}");
        }
    }
}
