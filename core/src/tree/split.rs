//! A tree's internal nodes, and the conditions that they test.

/// A node that is not a leaf.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Branch {
    /// The split condition.
    pub split: Split,
    /// The left and right child.
    pub children: [usize; 2],
    /// How much the split reduced the loss.
    pub gain: f32,
}

/// A split condition on one feature.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Split {
    /// The feature's position in the model's schema.
    pub feature_idx: u32,
    /// Where a present value goes.
    pub rule: Rule,
    /// Whether a missing value goes left.
    pub missing_left: bool,
}

/// Which present values go which way.
#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    /// A value goes left if it is below this threshold.
    Below(f32),
    /// These category codes, in ascending order, go right. Any other goes left.
    RightCategories(Vec<u32>),
}

impl Branch {
    /// A branch with these `children`, left and right.
    pub fn new(split: Split, children: [usize; 2], gain: f32) -> Self {
        Self { split, children, gain }
    }
}

impl Split {
    /// A split on `feature_idx`.
    pub fn new(feature_idx: u32, rule: Rule, missing_left: bool) -> Self {
        Self { feature_idx, rule, missing_left }
    }

    /// Whether a row with this value goes left. Every predictor must agree with this.
    pub fn goes_left(&self, value: f32) -> bool {
        match &self.rule {
            _ if value.is_nan() => self.missing_left,
            Rule::Below(threshold) => value < *threshold,
            Rule::RightCategories(codes) => {
                value < 0.0 || codes.binary_search(&(value as u32)).is_err()
            }
        }
    }
}
