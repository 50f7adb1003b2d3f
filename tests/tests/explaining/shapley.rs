//! The values against their definition: a sum over every coalition of features.

use hedgerow::ndarray::{Array2, ArrayView1};
use hedgerow::tree::{Rule, Split, Tree};
use hedgerow::{Dataset, Output, Schema};
use hedgerow_core::random::RandomKey;

use super::{KINDS, assert_add_up, assert_add_up_within, assert_close, below, chain, model_of};
use crate::support::predict;

/// A node's expected output, if the features whose bits are set are `known`.
fn expectation(tree: &Tree, node: usize, row: ArrayView1<'_, f32>, known: usize) -> f64 {
    let Some(branch) = tree.branch(node) else { return f64::from(tree.value(node)[0]) };
    let feature_idx = branch.split.feature_idx as usize;
    let left_share = if known >> feature_idx & 1 == 1 {
        f64::from(branch.split.goes_left(row[feature_idx]))
    } else if tree.cover(node) > 0.0 {
        f64::from(tree.cover(branch.children[0])) / f64::from(tree.cover(node))
    } else {
        0.5
    };
    let [left, right] = branch.children.map(|child| expectation(tree, child, row, known));
    left_share * left + (1.0 - left_share) * right
}

/// The mean of `gain` over the coalitions without the features `left_out`, each size of coalition
/// counting equally.
fn shapley_mean(n_features: usize, left_out: usize, gain: impl Fn(usize) -> f64) -> f64 {
    let n_others = n_features as u32 - left_out.count_ones();
    let factorial = |n: u32| (1..=n).map(f64::from).product::<f64>();
    let weight = |size| factorial(size) * factorial(n_others - size) / factorial(n_others + 1);
    let coalitions = (0..1usize << n_features).filter(|known| known & left_out == 0);
    coalitions.map(|known| weight(known.count_ones()) * gain(known)).sum()
}

/// One row's contributions and interactions.
fn brute_force(tree: &Tree, row: ArrayView1<'_, f32>) -> (Vec<f32>, Vec<f32>) {
    let n = row.len();
    let f: Vec<f64> = (0..1 << n).map(|known| expectation(tree, Tree::ROOT, row, known)).collect();
    let contribution = |i: usize| shapley_mean(n, i, |known| f[known | i] - f[known]);
    let mut contributions: Vec<f64> = (0..n).map(|idx| contribution(1 << idx)).collect();
    contributions.push(f[0]);
    let interaction = |i: usize, j: usize| {
        shapley_mean(n, i | j, |known| f[known | i | j] - f[known | i] - f[known | j] + f[known])
    };
    let mut square = Array2::from_shape_fn((n + 1, n + 1), |(i, j)| {
        if i == j || i == n || j == n { 0.0 } else { interaction(1 << i, 1 << j) / 2.0 }
    });
    for (idx, contribution) in contributions.iter().enumerate() {
        square[[idx, idx]] = contribution - square.row(idx).sum();
    }
    let narrow = |&value: &f64| value as f32;
    (contributions.iter().map(narrow).collect(), square.iter().map(narrow).collect())
}

#[track_caller]
fn assert_equals_brute_force(tree: &Tree, rows: &Array2<f32>, what: &str) {
    let (model, data) =
        (model_of(tree, Schema::numeric(rows.ncols())), Dataset::new(rows).unwrap());
    let (contributions, interactions): (Vec<_>, Vec<_>) =
        rows.rows().into_iter().map(|row| brute_force(tree, row)).unzip();
    let check = |kind, expected: Vec<Vec<f32>>| {
        let what = format!("{kind:?} of {what}");
        assert_close(&predict(&model, &data, kind), &expected.concat(), 2e-6, &what);
    };
    check(Output::Contributions, contributions);
    check(Output::Interactions, interactions);
    assert_add_up(&model, &data, &KINDS);
}

/// Few features, so that paths repeat them; categories small and large; and many empty nodes.
fn random_tree(key: RandomKey, n_features: usize, n_splits: usize) -> Tree {
    let (mut tree, mut leaves) = (Tree::new(1), vec![Tree::ROOT]);
    tree.set_fit(Tree::ROOT, 4096.0, &[0.5], 1.0);
    for draws in (0..n_splits).map(|idx| key.child(idx as u64)) {
        let node = leaves.swap_remove(draws.below(0, leaves.len()));
        let code = draws.below(1, 4) as u32;
        let rule = match draws.below(2, 6) {
            0 => Rule::RightCategories(vec![code, 40]),
            1 => Rule::RightCategories(vec![code, 4000]),
            _ => Rule::Below(code as f32),
        };
        let split = Split::new(draws.below(3, n_features) as u32, rule, draws.below(4, 2) == 0);
        let left_cover = (tree.cover(node) * draws.below(5, 9) as f32 / 8.0).floor();
        let covers = [left_cover, tree.cover(node) - left_cover];
        for (side, child) in tree.split(node, split, 1.0).into_iter().enumerate() {
            let value = draws.uniform(6 + side as u64) as f32 * 2.0 - 1.0;
            tree.set_fit(child, covers[side], &[value], 1.0);
            leaves.push(child);
        }
    }
    tree
}

#[test]
fn random_trees_equal_the_sum_over_coalitions() {
    let choices = [f32::NAN, -1.0, 0.0, 1.0, 2.0, 3.0, 40.0, 4000.0, f32::INFINITY];
    for seed in 0..60 {
        let (key, n_features) = (RandomKey::new(seed as u64), 1 + seed % 7);
        let cell = |(row, column): (usize, usize)| {
            choices[key.named("rows").child(row as u64).below(column as u64, choices.len())]
        };
        let rows = Array2::from_shape_fn((1 + seed % 20, n_features), cell);
        assert_equals_brute_force(&random_tree(key, n_features, seed), &rows, &format!("{seed}"));
    }
}

/// Rows that leave a chain of splits at 0.5 at each depth, and some that never do.
fn rows_for_chain(n_rows: usize, n_features: usize) -> Array2<f32> {
    let key = RandomKey::new(7);
    Array2::from_shape_fn((n_rows, n_features), |(row, column)| {
        let draw = key.child(row as u64).uniform(column as u64) as f32;
        if column * (n_rows - 1) < row * n_features { 1.0 } else { draw }
    })
}

#[test]
fn a_path_of_many_distinct_features_equals_the_sum_over_coalitions() {
    let tree = chain((0..13).map(|idx| below(idx, 0.5)), 0.25);
    assert_equals_brute_force(&tree, &rows_for_chain(3, 13), "a chain");
}

#[test]
fn equal_partners_get_equal_shares_however_many_they_are() {
    // Only a row that passes all the splits gets anything, and an unknown feature never passes.
    for n_features in [30, 200] {
        let mut tree = chain((0..n_features).map(|idx| below(idx, 0.5)), 1.0);
        (1..tree.n_nodes()).step_by(2).for_each(|leaf| tree.set_fit(leaf, 1.0, &[0.0], 1.0));
        let model = model_of(&tree, Schema::numeric(n_features as usize));
        let data = Dataset::new(Array2::<f32>::ones((1, n_features as usize))).unwrap();
        let mut expected = vec![2.0 / n_features as f32; n_features as usize];
        expected.push(0.0);
        assert_close(&predict(&model, &data, Output::Contributions), &expected, 1e-6, "shares");
    }
}

#[test]
fn thirty_distinct_features_on_a_path_add_up_to_the_margin() {
    let data = Dataset::new(rows_for_chain(31, 30)).unwrap();
    for share in [0.0, 1e-4, 0.1, 0.5, 0.99, 1.0] {
        let tree = chain((0..30).map(|idx| below(idx, 0.5)), share);
        assert_add_up(&model_of(&tree, Schema::numeric(30)), &data, &KINDS);
    }
}

#[test]
fn a_tree_too_deep_for_recursion_adds_up_to_the_margin() {
    let rows = Array2::from_shape_fn((4, 3), |(row, column)| (row * 11_000 + column) as f32);
    let data = Dataset::new(rows).unwrap();
    // Each level rounds in 32 bits, which begins to show after some thousands of them.
    for (n_levels, tolerance) in [(1000, 1e-5), (30_000, 1e-4)] {
        let splits = (0..n_levels).map(|depth| below(depth % 3, depth as f32));
        let model = model_of(&chain(splits, 1e-3), Schema::numeric(3));
        assert_add_up_within(tolerance, &model, &data, &KINDS);
    }
}
