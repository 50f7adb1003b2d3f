//! Reads one LightGBM tree. LightGBM numbers splits and leaves separately: a child `c` is split
//! `c`, or leaf `!c` if it is negative.

use hedgerow_core::tree::{Branch, Rule, Split, Tree, TreeParts};
use hedgerow_core::{Error, Result};

use super::rule::{Decision, is_categorical};
use super::sections::Fields;

/// A validated LightGBM tree. Its nodes are numbered with the splits first and then the leaves.
pub(super) struct SourceTree {
    decisions: Vec<Decision>,
    children: Vec<[usize; 2]>,
    gains: Vec<f32>,
    values: Vec<f64>,
    /// Each node's row count. These become covers, since LightGBM weights its SHAP values by them.
    counts: Vec<f32>,
    shrinkage: f64,
}

impl SourceTree {
    pub(super) fn read(fields: &Fields<'_>) -> Result<Self> {
        if fields.get("is_linear").is_some_and(|flag| flag != "0") {
            return Err(Error::model(
                "it has linear leaves (linear_tree); hedgerow's are constant",
            ));
        }
        let n_leaves: usize = fields.number("num_leaves")?;
        let leaf_values: Vec<f64> = fields.list("leaf_value", n_leaves)?;
        let n_splits = n_leaves.checked_sub(1).ok_or_else(|| Error::model("it has no leaves"))?;
        // Prediction does not need the node statistics, and some releases omit them.
        let statistics = |key, len| match fields.items(key).next() {
            Some(_) => fields.list::<f64>(key, len),
            None => Ok(vec![0.0; len]),
        };
        let narrowed = |values: Vec<f64>| values.into_iter().map(|value| value as f32).collect();
        let counts = [statistics("internal_count", n_splits)?, statistics("leaf_count", n_leaves)?];
        Ok(Self {
            decisions: decisions(fields, n_splits)?,
            children: children(fields, n_splits)?,
            gains: narrowed(statistics("split_gain", n_splits)?),
            values: [statistics("internal_value", n_splits)?, leaf_values].concat(),
            counts: narrowed(counts.concat()),
            shrinkage: Some(statistics("shrinkage", 1)?[0]).filter(|&x| x > 0.0).unwrap_or(1.0),
        })
    }

    /// The features with a threshold that is not halfway between two whole numbers.
    pub(super) fn fractional_features(&self) -> impl Iterator<Item = usize> {
        let is_halfway = |cut: f32| cut.abs() < 1e-30 || (2.0 * cut.next_down()).fract() == 0.0;
        self.decisions.iter().filter_map(move |decision| match decision {
            Decision::Plain(Split { feature_idx, rule: Rule::Below(cut), .. }) => {
                (cut.is_finite() && !is_halfway(*cut)).then_some(*feature_idx as usize)
            }
            _ => None,
        })
    }

    /// The memory that the converted [`Tree`] will take, measured in nodes.
    pub(super) fn size(&self) -> usize {
        const CODES_IN_A_NODE: usize = 16;
        let n_codes = self.total(|decision| decision.map_or(0, Decision::n_codes));
        self.n_nodes().saturating_add(n_codes / CODES_IN_A_NODE)
    }

    fn n_nodes(&self) -> usize {
        self.total(|decision| if matches!(decision, Some(Decision::AroundZero(_))) { 3 } else { 1 })
    }

    /// Sums `measure` over every copy of each node in the converted tree. A leaf is passed as
    /// `None`.
    fn total(&self, measure: impl Fn(Option<&Decision>) -> usize) -> usize {
        let (mut total, mut pending) = (0usize, vec![(Tree::ROOT, 1usize)]);
        while let Some((source, n_copies)) = pending.pop() {
            let decision = self.decisions.get(source);
            total = total.saturating_add(n_copies.saturating_mul(measure(decision)));
            let doubles = matches!(decision, Some(Decision::AroundZero(_)));
            let n_below = n_copies.saturating_mul(1 + usize::from(doubles));
            pending.extend(self.children.get(source).into_iter().flatten().map(|&c| (c, n_below)));
        }
        total
    }

    /// Converts the tree, multiplying every value by `scale`.
    pub(super) fn to_tree(&self, scale: f64) -> Result<Tree> {
        let mut parts = TreeParts::zeros(self.n_nodes(), 1);
        // For each new node: the source node that it copies, its share of that node's rows, and its
        // split if it is on the second level of a `Decision::AroundZero`.
        let mut nodes: Vec<(usize, f32, Option<&Split>)> = vec![(Tree::ROOT, 1.0, None)];
        for node in 0..parts.branches.len() {
            let (source, share, second_level) = nodes[node];
            let value = self.values[source] * scale;
            parts.covers[node] = self.counts[source] * share;
            parts.weights[node] = (value / self.shrinkage) as f32;
            let Some(decision) = self.decisions.get(source) else {
                parts.values[node] = value as f32;
                continue;
            };
            let [left, right] = self.children[source].map(|child| (child, share, None));
            let (split, children) = match (second_level, decision) {
                (Some(split), _) | (None, Decision::Plain(split)) => (split, [left, right]),
                (None, Decision::Mirrored(split)) => (split, [right, left]),
                (None, Decision::AroundZero([first, low, high])) => {
                    (first, [low, high].map(|split| (source, share / 2.0, Some(split))))
                }
            };
            let gain = if second_level.is_some() { 0.0 } else { self.gains[source] * share };
            let numbers = [nodes.len(), nodes.len() + 1];
            parts.branches[node] = Some(Branch::new(split.clone(), numbers, gain));
            nodes.extend(children);
        }
        parts.try_into()
    }
}

/// Each split's children, checked so that no walk from the root can loop.
fn children(fields: &Fields<'_>, n_splits: usize) -> Result<Vec<[usize; 2]>> {
    let mut is_taken = vec![false; 2 * n_splits + 1];
    is_taken[Tree::ROOT] = true;
    let mut take = |child: i32| {
        let node = match usize::try_from(child) {
            Ok(split_idx) => Some(split_idx).filter(|&split_idx| split_idx < n_splits),
            Err(_) => Some(n_splits + !child as usize),
        };
        match node.and_then(|node| Some((node, std::mem::replace(is_taken.get_mut(node)?, true)))) {
            Some((node, false)) => Ok(node),
            Some(_) => Err(Error::model(format!("it has a cycle or a shared child at {child}"))),
            None => Err(Error::model(format!("it has {n_splits} splits, and the child {child}"))),
        }
    };
    let [lefts, rights] = ["left_child", "right_child"].map(|key| fields.list(key, n_splits));
    lefts?.into_iter().zip(rights?).map(|(left, right)| Ok([take(left)?, take(right)?])).collect()
}

fn decisions(fields: &Fields<'_>, n_splits: usize) -> Result<Vec<Decision>> {
    let features: Vec<u32> = fields.list("split_feature", n_splits)?;
    let thresholds: Vec<f64> = fields.list("threshold", n_splits)?;
    let types: Vec<u8> = fields.list("decision_type", n_splits)?;
    let bounds: Vec<usize> = fields.numbers("cat_boundaries")?;
    let bitsets: Vec<u32> = fields.numbers("cat_threshold")?;
    // Limit the total, since overlapping sets could take memory quadratic in the file's size.
    let mut n_unused = bitsets.len();
    let decision = |idx: usize| {
        if !is_categorical(types[idx]) {
            return Ok(Decision::numeric(features[idx], thresholds[idx], types[idx]));
        }
        // A categorical split's threshold is the index of its category set.
        let ends = bounds.windows(2).nth(thresholds[idx] as usize);
        let set = ends.and_then(|ends| bitsets.get(ends[0]..ends[1]));
        let set = set.filter(|set| set.len() <= n_unused);
        let set = set.ok_or_else(|| Error::model(format!("split {idx} has no categories")))?;
        n_unused -= set.len();
        Ok(Decision::categorical(features[idx], set))
    };
    (0..n_splits).map(decision).collect()
}
