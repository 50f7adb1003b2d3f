//! Compares every compiled form with `Tree::leaf`, on seeded trees and rows.

use hedgerow_core::Dataset;
use hedgerow_core::data::SparseMatrix;
use hedgerow_core::random::RandomKey;
use hedgerow_core::tree::{Rule, Split};
use ndarray::{Array2, ShapeBuilder};

use super::*;

const N_FEATURES: usize = 6;
const N_OUTPUTS: usize = 3;
const CODES: [u32; 8] = [0, 1, 2, 3, 255, 256, 300, (1 << 24) - 1];
const EDGE_VALUES: [f32; 14] = [
    f32::NEG_INFINITY,
    -1.0,
    -0.5,
    -0.0,
    0.0,
    1e-45,
    1.0,
    2.5,
    255.0,
    300.0,
    16_777_215.0,
    16_777_216.0,
    f32::MAX,
    f32::INFINITY,
];

/// Feature 1 takes hundreds of values and the others a few, so both ways of making masks run.
fn value(key: RandomKey, feature_idx: usize) -> f32 {
    match feature_idx {
        1 if key.below(0, 8) > 0 => key.below(1, 400) as f32 / 4.0 - 50.0,
        _ => EDGE_VALUES[key.below(1, EDGE_VALUES.len())],
    }
}

/// A tree of `n_splits`, some of them on categories if `has_categories`. Feature 0 is never used.
fn random_tree(key: RandomKey, n_splits: usize, width: usize, has_categories: bool) -> Tree {
    let (mut tree, mut leaves) = (Tree::new(width), vec![Tree::ROOT]);
    let is_chain = key.below(0, 4) == 0;
    for key in (0..n_splits as u64).map(|draw| key.child(draw)) {
        let feature_idx = 1 + key.below(0, N_FEATURES - 1);
        let is_listed = |code: &u32| key.named("codes").below((*code).into(), 2) == 0;
        let rule = match has_categories && key.below(1, 3) == 0 {
            true => Rule::RightCategories(CODES.into_iter().filter(is_listed).collect()),
            false => Rule::Below(value(key.named("threshold"), feature_idx)),
        };
        let n_choices = if is_chain { leaves.len().min(2) } else { leaves.len() };
        let node = leaves.remove(leaves.len() - 1 - key.below(2, n_choices));
        let split = Split::new(feature_idx as u32, rule, key.below(3, 2) == 0);
        leaves.extend(tree.split(node, split, 1.0));
    }
    for node in 0..tree.n_nodes() {
        let weights = [key.named("leaf").uniform(node as u64) as f32, node as f32];
        tree.set_fit(node, 1.0, &weights[..width], 0.3);
    }
    tree
}

/// Trees on both sides of each size at which the numbering of parts changes, with their outputs.
/// Only a forest that `is_varied` has categories and vector leaves.
fn random_forest(key: RandomKey, is_varied: bool) -> Vec<(Tree, usize)> {
    let sizes = [0, 1, 6, 9, 12, 63, 95, 180, 256, 900, 7000, 0, 30, 31, 130, 2, 3, 200, 17];
    let places = [(1, 0), (1, 2), (1 + usize::from(is_varied), 1)].into_iter().cycle();
    let grow = |(n_splits, (width, output_idx))| {
        (random_tree(key.child(n_splits as u64), n_splits, width, is_varied), output_idx)
    };
    sizes.into_iter().zip(places).map(grow).collect()
}

fn random_rows(key: RandomKey, n_rows: usize) -> Array2<f32> {
    Array2::from_shape_fn((n_rows, N_FEATURES), |(row, feature_idx)| {
        let key = key.named("rows").child(row as u64).child(feature_idx as u64);
        if key.below(2, 6) == 0 { f32::NAN } else { value(key, feature_idx) }
    })
}

/// The rows as a sparse matrix that omits missing values, except in one column, which stores its
/// NaNs.
fn sparse(rows: &Array2<f32>) -> SparseMatrix<'static> {
    SparseMatrix::from_dense(rows.view(), |idx, value| idx == 2 || !value.is_nan()).unwrap()
}

fn plain_margins(trees: &[(Tree, usize)], rows: &Array2<f32>) -> Array2<u32> {
    let mut margins = Array2::from_elem((rows.nrows(), N_OUTPUTS), 0.1f32);
    for (row, mut margins) in rows.rows().into_iter().zip(margins.rows_mut()) {
        for (tree, output_idx) in trees {
            let values = tree.value(tree.leaf(|idx| row[idx as usize]));
            margins.iter_mut().skip(*output_idx).zip(values).for_each(|(sum, value)| *sum += value);
        }
    }
    margins.mapv(f32::to_bits)
}

fn compile(trees: &[(Tree, usize)]) -> Predictor {
    Predictor::new(trees.iter().map(|(tree, output_idx)| (tree, *output_idx)))
}

#[test]
fn batches_get_the_bits_of_a_plain_walk_from_either_form() {
    for (seed, n_rows) in [(0, 1), (1, 511), (2, 512), (3, 1100)] {
        let key = RandomKey::new(seed);
        let (trees, mut rows) = (random_forest(key, seed % 2 == 1), random_rows(key, n_rows));
        // A whole block without missing values takes a shorter way.
        rows.iter_mut().skip(512 * N_FEATURES).filter(|x| x.is_nan()).for_each(|x| *x = 2.0);
        let traversal = compile(&trees).traversal;
        let bitmask = BitmaskPredictor::new(&traversal).unwrap();
        let mut by_column = Array2::zeros(rows.dim().f());
        by_column.assign(&rows);
        let forms = [Dataset::new(&rows), Dataset::new(by_column), Dataset::new(sparse(&rows))];
        let forms = forms.map(|data| AlignedFeatures::as_is(&data.unwrap()));
        for (span, is_planar) in [(0..trees.len(), true), (3..9, false)] {
            let expected = plain_margins(&trees[span.clone()], &rows);
            for features in &forms {
                let input = PredictInput { features, trees: span.clone(), first_output: 0 };
                let mut walked = Array2::from_elem((n_rows, N_OUTPUTS).set_f(is_planar), 0.1);
                let mut masked = walked.clone();
                traversal.add_margins(&input, walked.view_mut());
                bitmask.add_margins(&input, masked.view_mut());
                assert_eq!(walked.mapv(f32::to_bits), expected, "walked, with seed {seed}");
                assert_eq!(masked.mapv(f32::to_bits), expected, "masked, with seed {seed}");
            }
        }
    }
}

#[test]
fn single_rows_get_the_bits_of_a_plain_walk() {
    for seed in 0..4 {
        let key = RandomKey::new(seed);
        let (trees, rows) = (random_forest(key, seed % 2 == 1), random_rows(key, 200));
        let (traversal, matrix) = (compile(&trees).traversal, sparse(&rows));
        let packed = PackedPredictor::new(&traversal);
        assert_eq!(packed.is_some(), seed % 2 == 0);
        for span in [0..trees.len(), 2..13, 5..5] {
            let expected = plain_margins(&trees[span.clone()], &rows);
            for (row_idx, dense) in rows.rows().into_iter().enumerate() {
                let (indices, values) = matrix.row(row_idx);
                for row in [Row::Dense(dense.as_slice().unwrap()), Row::Sparse { indices, values }]
                {
                    let mut walked = [0.1; N_OUTPUTS];
                    traversal.add_row_margins(row, span.clone(), &mut walked);
                    assert_eq!(walked.map(f32::to_bits).to_vec(), expected.row(row_idx).to_vec());
                    if let Some(packed) = &packed {
                        let mut margins = [0.1; N_OUTPUTS];
                        packed.add_row_margins(row, span.clone(), &mut margins);
                        assert_eq!(margins.map(f32::to_bits), walked.map(f32::to_bits));
                    }
                }
            }
        }
    }
}

#[test]
fn a_very_deep_chain_on_the_last_possible_feature_is_compiled_and_scored() {
    const DEPTH: usize = 100_000;
    let n_features = hedgerow_support::limits::MAX_FEATURES;
    let (mut tree, mut node, last) = (Tree::new(1), Tree::ROOT, n_features as u32 - 1);
    for level in 0..DEPTH {
        let [left, right] =
            tree.split(node, Split::new(last, Rule::Below(level as f32), true), 1.0);
        tree.set_fit(left, 1.0, &[level as f32], 1.0);
        node = right;
    }
    let predictor = Predictor::new([(&tree, 0)].into_iter());
    let matrix = SparseMatrix::new(n_features, vec![0, 1, 2], vec![last; 2], vec![4.5, 99_000.5]);
    let features = AlignedFeatures::as_is(&Dataset::new(matrix.unwrap()).unwrap());
    let mut margins = Array2::zeros((2, 1));
    predictor.add_all(&features, margins.view_mut()).unwrap();
    assert_eq!(margins.as_slice().unwrap(), [5.0, 99_001.0]);
    assert!(
        BitmaskPredictor::new(&predictor.traversal).is_none()
            && PackedPredictor::new(&predictor.traversal).is_none()
    );
}

#[test]
fn packing_takes_each_width_and_size_that_fits_and_no_other() {
    for (feature_idx, fits) in
        [(63, true), (64, true), (511, true), (512, true), (2047, true), (2048, false)]
    {
        let mut tree = Tree::new(1);
        let [_, right] = tree.split(0, Split::new(feature_idx, Rule::Below(0.0), false), 1.0);
        tree.set_fit(right, 1.0, &[1.0], 1.0);
        let (predictor, mut margins) = (compile(&[(tree, 0)]), [0.0]);
        assert_eq!(PackedPredictor::new(&predictor.traversal).is_some(), fits);
        predictor.add_row_margins(Row::Sparse { indices: &[], values: &[] }, 0..1, &mut margins);
        assert_eq!(margins, [1.0]);
    }
    for (n_splits, fits) in [(4000, true), (33_000, false)] {
        let large = (random_tree(RandomKey::new(0), n_splits, 1, false), 0);
        assert_eq!(PackedPredictor::new(&compile(&vec![large; 9]).traversal).is_some(), fits);
    }
}

#[test]
fn the_bitmask_form_is_built_only_once_it_would_have_paid_for_itself() {
    let key = RandomKey::new(5);
    let trees: Vec<_> = (0..20).map(|idx| (random_tree(key.child(idx), 30, 1, false), 0)).collect();
    let (predictor, rows) = (compile(&trees), random_rows(key, 10));
    let features = AlignedFeatures::as_is(&Dataset::new(&rows).unwrap());
    let score = || predictor.add_all(&features, Array2::zeros((10, 1)).view_mut()).unwrap();
    score();
    assert!(predictor.bitmask.get().is_none());
    (0..100).for_each(|_| score());
    assert!(predictor.bitmask.get().is_some());
}
