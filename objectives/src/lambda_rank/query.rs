//! The gradients of one query.
//!
//! The rows are sorted by rank and then paired. The default pairs, each top row with every row
//! below it, are nearly all of the work, and are taken eight at a time without a branch: a pair of
//! equal labels is computed like any other and given no weight. Drawn pairs, and pairs corrected
//! for position, go one at a time through the same formula.

use hedgerow_core::gradients::GradientPair;
use hedgerow_core::math::{self, MinMax, libm};
use hedgerow_core::random::RandomKey;
use hedgerow_core::ranking::Ranking;
use hedgerow_support::simd;

use super::params::LambdaRank;
use super::position_bias::BiasSums;
use super::swap::{DeltaMetric, RankedRow};

/// The number of lanes is the same on every processor, since it sets the order of the sums.
const LANES: usize = 8;
/// Keeps a pair's hessian positive once its probability has rounded to 0 or 1.
const MIN_HESSIAN: f32 = 1e-16;
/// Added to the gap between two margins before dividing by it.
const MIN_GAP: f32 = 0.01;
/// Margins are held within this, so that every gap is finite.
const MAX_MARGIN: f32 = 1e30;

/// Memory that one thread reuses from query to query.
pub(super) struct Workspace<'a, S> {
    settings: &'a LambdaRank,
    swap: &'a S,
    by_margin: Ranking,
    by_label: Ranking,
    /// The query's rows and their gradients, in order of rank.
    rows: Vec<RankedRow>,
    sums: Vec<GradientPair>,
    blocks: Vec<Block>,
    scratch: Vec<u32>,
    bias_sums: BiasSums,
}

/// Consecutive ranks, field by field. A lane whose label is NaN pairs with nothing.
#[derive(Clone, Copy, Default)]
struct Block {
    margin: [f32; LANES],
    label: [f32; LANES],
    gain: [f32; LANES],
    discount: [f32; LANES],
    g: [f32; LANES],
    h: [f32; LANES],
}

/// One pair's contribution to the gradients of its two rows.
struct Pair {
    /// 1 if the upper row has the higher label, and -1 if the lower row has.
    sign: f32,
    /// The margin of the row with the higher label, less the other's.
    lead: f32,
    /// `Δ`.
    weight: f32,
    /// `q Δ`, and the hessian of either row.
    lambda: f32,
    hessian: f32,
}

impl Pair {
    #[inline(always)]
    fn new<S: DeltaMetric>(upper: RankedRow, lower: RankedRow, divides_by_gap: bool) -> Self {
        let (is_in_order, is_reversed) = (upper.label > lower.label, upper.label < lower.label);
        let sign = if is_in_order { 1.0 } else { -1.0 };
        let gap = (upper.margin - lower.margin).abs();
        let change = if is_in_order | is_reversed { S::change(upper, lower) } else { 0.0 };
        let weight = change / if divides_by_gap { gap + MIN_GAP } else { 1.0 };
        let lead = sign * gap;
        let q = math::sigmoid(-lead);
        let variance = q * (1.0 - q);
        let hessian = 2.0 * weight * if variance > MIN_HESSIAN { variance } else { MIN_HESSIAN };
        Self { sign, lead, weight, lambda: q * weight, hessian }
    }

    /// `-Δ ln(1 - p)`, for the chance `p` of the right order.
    fn cost(&self) -> f64 {
        let lead = f64::from(self.lead);
        f64::from(self.weight) * (lead.larger(0.0) + libm::log1p(libm::exp(-lead.abs())))
    }
}

impl<'a, S: DeltaMetric> Workspace<'a, S> {
    pub(super) fn new(settings: &'a LambdaRank, swap: &'a S) -> Self {
        Self {
            settings,
            swap,
            by_margin: Ranking::default(),
            by_label: Ranking::default(),
            rows: Vec::new(),
            sums: Vec::new(),
            blocks: Vec::new(),
            scratch: Vec::new(),
            bias_sums: settings.position_bias.zeroed_sums(),
        }
    }

    /// The position-bias sums of the queries seen so far.
    pub(super) fn into_bias_sums(self) -> BiasSums {
        self.bias_sums
    }

    /// Writes the gradients of a query of at least one row, times `scale`.
    pub(super) fn write_gradients(
        &mut self,
        margins: &[f32],
        labels: &[f32],
        key: RandomKey,
        mut scale: f64,
        out: &mut [GradientPair],
    ) {
        self.rank(margins, labels);
        let (settings, n_rows) = (self.settings, self.rows.len());
        let margins_differ = self.rows[0].margin != self.rows[n_rows - 1].margin;
        let divides_by_gap = settings.score_normalization && margins_differ;
        let total_lambda = match settings.cutoff().map(|cutoff| cutoff.min(n_rows)) {
            Some(n_top) if settings.position_bias.is_corrected() => {
                let pairs = (0..n_top).flat_map(|a| (a + 1..n_rows).map(move |b| [a, b]));
                pairs.map(|ranks| self.add_pair(ranks, divides_by_gap)).sum()
            }
            Some(n_top) => self.add_top_pairs(n_top, divides_by_gap),
            None => self.add_drawn_pairs(key, divides_by_gap),
        };
        self.bias_sums.end_query();

        if settings.normalization {
            scale *= match (settings.cutoff(), 2.0 * total_lambda) {
                (None, _) => 1.0 / f64::from(settings.n_draws()),
                (Some(_), total) if total > 0.0 => libm::log2(1.0 + total) / total,
                _ => 1.0,
            };
        }
        let scaled = |value: f32| (f64::from(value) * scale) as f32;
        for (position, sum) in self.by_margin.positions().zip(&self.sums) {
            out[position] = GradientPair { g: scaled(sum.g), h: scaled(sum.h) };
        }
    }

    fn rank(&mut self, margins: &[f32], labels: &[f32]) {
        self.by_margin.sort(margins.iter().copied());
        self.rows.clear();
        self.rows.extend(self.by_margin.positions().map(|position| RankedRow {
            margin: margins[position].clamp(-MAX_MARGIN, MAX_MARGIN),
            label: labels[position],
            ..RankedRow::default()
        }));
        self.swap.prepare(&mut self.rows, labels, &mut self.scratch);
        self.sums.clear();
        self.sums.resize(self.rows.len(), GradientPair::default());
    }

    /// Pairs each of the first `n_top` ranks with all below it, and returns the sum of the lambdas.
    fn add_top_pairs(&mut self, n_top: usize, divides_by_gap: bool) -> f64 {
        self.blocks.clear();
        self.blocks.extend(self.rows.chunks(LANES).map(Block::of));
        let (top, blocks) = (&self.rows[..n_top], self.blocks.as_mut_slice());
        let total_lambda = simd::vectorized(
            #[inline(always)]
            || sweep::<S>(top, blocks, divides_by_gap),
        );
        for (sums, block) in self.sums.chunks_mut(LANES).zip(&self.blocks) {
            for (lane, sum) in sums.iter_mut().enumerate() {
                *sum = GradientPair { g: block.g[lane], h: block.h[lane] };
            }
        }
        total_lambda
    }

    /// Pairs each row with random rows of other labels, and returns the sum of the lambdas.
    fn add_drawn_pairs(&mut self, key: RandomKey, divides_by_gap: bool) -> f64 {
        self.by_label.sort(self.rows.iter().map(|row| row.label));
        let n_rows = self.rows.len();
        let (mut total_lambda, mut start) = (0.0, 0);
        while start < n_rows {
            let label = |place| self.rows[self.by_label.position(place)].label;
            let n_alike = (start..n_rows).take_while(|&place| label(place) == label(start)).count();
            if n_alike == n_rows {
                break;
            }
            for place in start..start + n_alike {
                let (rank, key) = (self.by_label.position(place), key.child(place as u64));
                for draw in 0..self.settings.n_draws() {
                    let other = key.below(draw.into(), n_rows - n_alike);
                    let other = if other < start { other } else { other + n_alike };
                    let other = self.by_label.position(other);
                    total_lambda +=
                        self.add_pair([rank.min(other), rank.max(other)], divides_by_gap);
                }
            }
            start += n_alike;
        }
        total_lambda
    }

    /// Adds the pair of an upper and a lower rank, and returns its lambda.
    #[inline]
    fn add_pair(&mut self, [upper, lower]: [usize; 2], divides_by_gap: bool) -> f64 {
        if self.rows[upper].label == self.rows[lower].label {
            return 0.0;
        }
        let pair = Pair::new::<S>(self.rows[upper], self.rows[lower], divides_by_gap);
        let [better, worse] = if pair.sign > 0.0 { [upper, lower] } else { [lower, upper] };
        let positions = [better, worse].map(|rank| self.by_margin.position(rank));
        let bias = &self.settings.position_bias;
        let correction = bias.observe(positions, || pair.cost(), &mut self.bias_sums);
        let (lambda, hessian) = (pair.lambda * correction, pair.hessian * correction);
        self.sums[better].g -= lambda;
        self.sums[better].h += hessian;
        self.sums[worse].g += lambda;
        self.sums[worse].h += hessian;
        lambda.into()
    }
}

impl Block {
    fn of(rows: &[RankedRow]) -> Self {
        let mut block = Self { label: [f32::NAN; LANES], ..Self::default() };
        for (lane, row) in rows.iter().enumerate() {
            (block.margin[lane], block.label[lane]) = (row.margin, row.label);
            (block.gain[lane], block.discount[lane]) = (row.gain, row.discount);
        }
        block
    }

    #[inline(always)]
    fn row(&self, lane: usize) -> RankedRow {
        let Self { margin, label, gain, discount, .. } = self;
        RankedRow {
            margin: margin[lane],
            label: label[lane],
            gain: gain[lane],
            discount: discount[lane],
        }
    }
}

/// Pairs each of the `top` rows, which are the first of `blocks`, with the rows below it.
#[inline(always)]
fn sweep<S: DeltaMetric>(top: &[RankedRow], blocks: &mut [Block], divides_by_gap: bool) -> f64 {
    let mut total_lambda = 0.0;
    for (rank, &upper) in top.iter().enumerate() {
        let (own_block, own_lane) = (rank / LANES, rank % LANES);
        // This row's pairs with higher rows are done, and the loop below does the rest, so mask it
        // out.
        blocks[own_block].label[own_lane] = f32::NAN;
        let [mut g, mut h, mut lambdas] = [[0.0f32; LANES]; 3];
        for block in &mut blocks[(rank + 1) / LANES..] {
            for lane in 0..LANES {
                let pair = Pair::new::<S>(upper, block.row(lane), divides_by_gap);
                block.g[lane] += pair.sign * pair.lambda;
                block.h[lane] += pair.hessian;
                g[lane] -= pair.sign * pair.lambda;
                h[lane] += pair.hessian;
                lambdas[lane] += pair.lambda;
            }
        }
        blocks[own_block].g[own_lane] += total(g);
        blocks[own_block].h[own_lane] += total(h);
        total_lambda += f64::from(total(lambdas));
    }
    total_lambda
}

#[inline(always)]
fn total([a, b, c, d, e, f, g, h]: [f32; LANES]) -> f32 {
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}
