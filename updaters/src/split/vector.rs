//! Finds the best split of a node in a tree with vector leaves.
//!
//! The candidates are the same as for one output, and a gain is the sum of the outputs' gains.
//! `min_child_weight` applies to a child's *mean* hessian over the outputs. If one output would
//! break a monotone constraint, the split is still allowed, and both children take that output's
//! pooled weight.

use hedgerow_core::bins::Column;
use hedgerow_core::gradients::Sums;
use hedgerow_core::math::MinMax;
use hedgerow_core::plugin::{BinRule, ColumnCells};

use super::candidate::{BestSplitTracker, CandidateId, comparable};
use super::evaluator::SplitEvaluator;
use super::fit::{NodeFit, keep_in_order, violates};
use super::numeric::Thresholds;
use super::prefix_bounds::{self, Scratch};
use super::random::{RandomThresholds, filled_bins};
use super::vector_bound::VectorBound;

/// The search for one node's best split, a column at a time.
pub(crate) struct VectorSplitSearch<'a> {
    evaluators: &'a [SplitEvaluator<'a>],
    node: &'a [NodeFit],
    node_score: f64,
    pub(crate) tracker: BestSplitTracker,
    /// For each output, the sums of the current candidate's left child.
    left: Vec<Sums>,
    bound: Option<VectorBound>,
    random: Option<RandomThresholds>,
}

impl<'a> VectorSplitSearch<'a> {
    pub(crate) fn new(evaluators: &'a [SplitEvaluator<'a>], node: &'a [NodeFit]) -> Self {
        let node_score = node.iter().map(|fit| f64::from(fit.score)).sum();
        Self {
            evaluators,
            node,
            node_score,
            tracker: BestSplitTracker::default(),
            left: vec![Sums::default(); node.len()],
            bound: VectorBound::new(evaluators, node),
            random: None,
        }
    }

    /// Has the search try only these `random` thresholds, if any are given.
    pub(crate) fn with_thresholds(self, random: Option<RandomThresholds>) -> Self {
        Self { bound: self.bound.filter(|_| random.is_none()), random, ..self }
    }

    /// Considers every split of one column, given its cells for each output.
    #[inline(always)]
    pub(crate) fn scan(
        &mut self,
        column_idx: u32,
        column: &Column,
        planes: &[&[Sums]],
        scratch: &mut Scratch,
    ) {
        let has_order = !self.evaluators[0].splits_by_sets(column_idx, column);
        let mut missing = vec![Sums::default(); planes.len()];
        match &mut self.bound {
            Some(bound) if has_order => bound.load(planes, self.node, &mut missing, scratch),
            _ => {
                for ((missing, fit), cells) in missing.iter_mut().zip(self.node).zip(planes) {
                    *missing = fit.sums - cells.iter().copied().sum();
                }
            }
        }
        if let Some(random) = self.random.filter(|_| has_order) {
            self.scan_random(column_idx, planes, &missing, random);
        } else if has_order {
            let thresholds = Thresholds { column_idx, n_bins: column.n_bins(), bins: None };
            self.scan_thresholds(thresholds, planes, &missing);
        } else if column.n_bins() < self.evaluators[0].params.max_cat_to_onehot {
            self.scan_one_hot(column_idx, planes, &missing);
        } else {
            self.scan_sorted(column_idx, planes);
        }
        if column.is_categorical() && missing.iter().all(|&sums| sums == Sums::default()) {
            self.tracker.send_missing_to_heavier(column_idx, self.evaluators);
        }
    }

    fn scan_thresholds(
        &mut self,
        thresholds: Thresholds<'_>,
        planes: &[&[Sums]],
        missing: &[Sums],
    ) {
        let has_missing = missing.iter().any(|&sums| sums != Sums::default());
        let is_empty = |bin: usize| planes.iter().all(|all| all.get(bin) == Some(&Sums::default()));
        for missing_left in [false, true].into_iter().take(1 + usize::from(has_missing)) {
            let extra = |output| if missing_left { missing[output] } else { Sums::default() };
            // The candidate with the highest bound goes first, since it raises the cutoff for the
            // rest. Trying a candidate twice does no harm.
            let likeliest = self.likeliest(missing_left);
            if let Some(n_left) = likeliest {
                self.set_left(|idx| extra(idx) + planes[idx][..n_left].iter().copied().sum());
                let (place, rule) = thresholds.candidate(n_left, missing_left);
                self.offer(place, || rule);
            }
            self.set_left(extra);
            let (mut n_added, mut next) = (0, Some(usize::from(!missing_left)));
            while let Some(n_left) = next {
                // Of the thresholds across a run of empty bins, only the first scanned can win.
                if !is_empty(if missing_left { n_left } else { n_left - 1 }) {
                    for (left, cells) in self.left.iter_mut().zip(planes) {
                        *left += cells[n_added..n_left].iter().copied().sum();
                    }
                    n_added = n_left;
                    let (place, rule) = thresholds.candidate(n_left, missing_left);
                    self.offer(place, || rule);
                }
                next = self.next_hopeful(n_left, missing_left).filter(|&n| n <= thresholds.n_bins);
            }
        }
    }

    fn scan_random(
        &mut self,
        column_idx: u32,
        planes: &[&[Sums]],
        missing: &[Sums],
        random: RandomThresholds,
    ) {
        let spans = planes.iter().filter_map(|cells| filled_bins(ColumnCells::whole(cells)));
        let filled = spans.reduce(|a, b| *a.start().min(b.start())..=*a.end().max(b.end()));
        let Some(filled) = filled else { return };
        let has_missing = missing.iter().any(|&sums| sums != Sums::default());
        for (n_left, place, rule) in
            random.candidates(column_idx, planes[0].len(), filled, has_missing)
        {
            let extra = |idx| if place.missing_left { missing[idx] } else { Sums::default() };
            self.set_left(|idx| extra(idx) + planes[idx][..n_left].iter().copied().sum());
            self.offer(place, || rule);
        }
    }

    /// The bounds of the current column's prefixes, and the least that could match the best.
    fn bounds(&self, missing_left: bool) -> Option<(&[f32], f32)> {
        let (bound, best) = (self.bound.as_ref()?, self.tracker.best.as_ref());
        let gain = best.map_or(self.evaluators[0].penalty.least_gain(), |best| best.gain);
        Some((&bound.totals[usize::from(missing_left)], bound.cutoff(gain, self.node_score)))
    }

    /// The number of bins that go left in the candidate of the highest bound, if that could win.
    fn likeliest(&self, missing_left: bool) -> Option<usize> {
        let (bounds, cutoff) = self.bounds(missing_left)?;
        let highest = bounds.iter().map(|bound| bound.to_bits()).max().map(f32::from_bits)?;
        Some(prefix_bounds::next_reaching(bounds, 0, highest.larger(cutoff))? + 1)
    }

    /// The next number of bins after `n_left` that could win by going left.
    fn next_hopeful(&self, n_left: usize, missing_left: bool) -> Option<usize> {
        let Some((bounds, cutoff)) = self.bounds(missing_left) else { return Some(n_left + 1) };
        Some(prefix_bounds::next_reaching(bounds, n_left, cutoff)? + 1)
    }

    fn scan_one_hot(&mut self, column_idx: u32, planes: &[&[Sums]], missing: &[Sums]) {
        let node = self.node;
        for (scan_position, missing_left) in
            (0..2 * planes[0].len()).zip([true, false].into_iter().cycle())
        {
            let code = scan_position / 2;
            if !self.evaluators[0].is_frequent(planes[0][code]) {
                continue;
            }
            let with_it =
                |output: usize| if missing_left { Sums::default() } else { missing[output] };
            self.set_left(|output| node[output].sums - planes[output][code] - with_it(output));
            self.offer(CandidateId { column_idx, scan_position, missing_left }, || {
                BinRule::Right(vec![code as u32])
            });
        }
    }

    /// Tries cuts in the order of the dot product of each category's weights with the node's.
    fn scan_sorted(&mut self, column_idx: u32, planes: &[&[Sums]]) {
        let node = self.node;
        let along = |code: usize| {
            let outputs = self.evaluators.iter().zip(planes).zip(node);
            outputs
                .map(|((evaluator, cells), fit)| {
                    f64::from(evaluator.smoothed_weight(cells[code]) * fit.weight)
                })
                .sum::<f64>()
                + 0.0
        };
        let (frequent, rare): (Vec<usize>, Vec<usize>) =
            (0..planes[0].len()).partition(|&code| self.evaluators[0].is_frequent(planes[0][code]));
        let mut order: Vec<(f64, usize)> =
            frequent.into_iter().map(|code| (along(code), code)).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let first = |n_right: usize, others: &[usize]| {
            let codes = order[..n_right].iter().map(|(_, code)| code).chain(others);
            let mut right: Vec<u32> = codes.map(|&code| code as u32).collect();
            right.sort_unstable();
            BinRule::Right(right)
        };
        let n_cuts = self.evaluators[0].params.max_cat_threshold.min(planes[0].len()) - 1;

        self.set_left(|output| node[output].sums);
        for (idx, &(_, code)) in order.iter().take(n_cuts).enumerate() {
            self.left.iter_mut().zip(planes).for_each(|(left, cells)| *left -= cells[code]);
            self.offer(CandidateId { column_idx, scan_position: idx, missing_left: true }, || {
                first(idx + 1, &[])
            });
        }
        self.set_left(|_| Sums::default());
        for (idx, &(_, code)) in order.iter().rev().take(n_cuts).enumerate() {
            self.left.iter_mut().zip(planes).for_each(|(left, cells)| *left += cells[code]);
            let place =
                CandidateId { column_idx, scan_position: n_cuts + idx, missing_left: false };
            self.offer(place, || first(order.len() - (idx + 1), &rare));
        }
    }

    fn set_left(&mut self, sums_of: impl Fn(usize) -> Sums) {
        self.left.iter_mut().enumerate().for_each(|(output, left)| *left = sums_of(output));
    }

    fn offer(&mut self, place: CandidateId, rule: impl FnOnce() -> BinRule) {
        let (penalty, sign) =
            (self.evaluators[0].penalty, self.evaluators[0].sign(place.column_idx));
        let outputs = || self.evaluators.iter().zip(self.node).zip(&self.left);
        let mut hessians = [0.0; 2];
        for ((evaluator, node), &left) in outputs() {
            hessians[0] += evaluator.real(left)[1];
            hessians[1] += evaluator.real(node.sums - left)[1];
        }
        let least = f64::from(penalty.min_child_weight) * self.node.len() as f64;
        let sides = [self.left[0], self.node[0].sums - self.left[0]];
        if hessians.iter().any(|&hessian| hessian <= 0.0 || hessian < least)
            || !sides.into_iter().all(|side| self.evaluators[0].fills_leaf(side))
        {
            return;
        }
        let children =
            || outputs().map(|((evaluator, node), &left)| children_of(evaluator, node, left, sign));
        let score: f64 = children().flatten().map(|child| f64::from(child.score)).sum();
        let gain = comparable((score - self.node_score) as f32);
        if self.tracker.is_beaten_by(gain, place, penalty) {
            let (left, right) = children().map(<(_, _)>::from).unzip();
            self.tracker.replace(gain, place, rule(), [left, right]);
        }
    }
}

/// The fits of one output's two children.
#[inline]
fn children_of(
    evaluator: &SplitEvaluator<'_>,
    node: &NodeFit,
    left: Sums,
    sign: i8,
) -> [NodeFit; 2] {
    let sides = [left, node.sums - left];
    let mut children = sides.map(|side| evaluator.fit_within(side, node.bounds));
    if violates(sign, &children) {
        let pooled = evaluator.penalty.doubled().weight(evaluator.real(node.sums));
        children = sides.map(|side| evaluator.fit_at(side, pooled, node.bounds));
    }
    keep_in_order(sign, &mut children);
    children
}
