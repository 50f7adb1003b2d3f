//! The candidate splits of a categorical column.
//!
//! With fewer than `max_cat_to_onehot` categories, each is tried alone against the rest. Otherwise
//! they are sorted by their own leaf weights, since the best split is then a cut in that order
//! (Fisher, 1958), and the cuts near either end are tried. A split records the categories that go
//! right.

use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::BinRule;

use super::candidate::CandidateId;
use super::search::SplitSearch;

impl SplitSearch<'_> {
    pub(super) fn scan_categories(&mut self, column_idx: u32, cells: &[Sums]) -> Sums {
        let present = cells.iter().copied().sum();
        let right = match cells.len() < self.evaluator.categories.max_cat_to_onehot {
            true => self.scan_one_hot(column_idx, cells, self.node.sums - present),
            false => self.scan_sorted(column_idx, cells),
        };
        if let (Some(right), Some(best)) = (right, &mut self.tracker.best) {
            best.rule = BinRule::Right(right);
        }
        present
    }

    /// Returns the categories that go right, if a candidate here became the best.
    fn scan_one_hot(&mut self, column_idx: u32, cells: &[Sums], missing: Sums) -> Option<Vec<u32>> {
        let mut winner = None;
        for (code, &cell) in cells.iter().enumerate() {
            for (missing_left, right) in [(true, cell), (false, cell + missing)] {
                let scan_position = 2 * code + usize::from(!missing_left);
                if self.offer_set(
                    self.node.sums - right,
                    CandidateId { column_idx, scan_position, missing_left },
                ) {
                    winner = Some(code as u32);
                }
            }
        }
        winner.map(|code| vec![code])
    }

    /// Returns the categories that go right, if a candidate here became the best.
    fn scan_sorted(&mut self, column_idx: u32, cells: &[Sums]) -> Option<Vec<u32>> {
        let weight = |cell: &Sums| self.evaluator.penalty.weight(self.evaluator.real(*cell));
        let mut order: Vec<(f32, u32)> = cells.iter().map(weight).zip(0..).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let n_cuts = self.evaluator.categories.max_cat_threshold.min(cells.len()) - 1;

        let mut n_right = None;
        let mut right = Sums::default();
        for (idx, &(_, code)) in order.iter().take(n_cuts).enumerate() {
            right += cells[code as usize];
            if self.offer_set(
                self.node.sums - right,
                CandidateId { column_idx, scan_position: idx, missing_left: true },
            ) {
                n_right = Some(idx + 1);
            }
        }
        let mut left = Sums::default();
        for (idx, &(_, code)) in order.iter().rev().take(n_cuts).enumerate() {
            left += cells[code as usize];
            if self.offer_set(
                left,
                CandidateId { column_idx, scan_position: n_cuts + idx, missing_left: false },
            ) {
                n_right = Some(cells.len() - (idx + 1));
            }
        }
        let mut right: Vec<u32> = order[..n_right?].iter().map(|&(_, code)| code).collect();
        right.sort_unstable();
        Some(right)
    }

    /// Tries a candidate without listing its categories. The caller lists them only for the winner.
    #[inline(always)]
    fn offer_set(&mut self, left: Sums, place: CandidateId) -> bool {
        self.offer(left, place, BinRule::Right(Vec::new()))
    }
}
