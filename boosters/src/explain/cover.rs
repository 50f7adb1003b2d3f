//! How a split divides its cover, which stands for the share of rows that go each way.

use hedgerow_core::math::MinMax;
use hedgerow_core::tree::Tree;

/// The share of a split's cover that goes left, or a half if no cover reaches its children.
///
/// Dividing by the children's sum, not by the parent's rounded cover, makes the shares add to one.
pub(super) fn left_share(tree: &Tree, children: [usize; 2]) -> f64 {
    let [left, right] = children.map(|child| f64::from(tree.cover(child).larger(0.0)));
    let share = left / (left + right);
    if share.is_nan() { 0.5 } else { share }
}
