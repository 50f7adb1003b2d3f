//! Compares the CPU backend with plain loops over the raw values.

use hedgerow_core::Dataset;
use hedgerow_core::bins::Layout;
use hedgerow_core::data::{Categories, SparseMatrix};
use hedgerow_core::gradients::{GradientPair, Precision, Sums};
use hedgerow_core::ndarray::Array2;
use hedgerow_core::plugin::{BinRule, BinSplit, ColumnCells, Route};
use hedgerow_core::random::RandomKey;

use super::*;

/// Category codes, so that each value is its own bin. Of each four columns one has missing values,
/// and the first six are a one-hot encoding.
fn table(n_rows: usize, sizes: &[usize], density: f64, key: RandomKey) -> Array2<f32> {
    Array2::from_shape_fn((n_rows, sizes.len()), |(row, idx)| {
        let (own, row) = (key.child(idx as u64), row as u64);
        let density = if idx % 4 == 1 { density * 0.9 } else { density };
        match () {
            _ if row == 0 => sizes[idx] as f32 - 1.0,
            _ if own.child(0).uniform(row) >= density => f32::NAN,
            _ if idx < 6 => f32::from(key.below(row, 6) == idx),
            _ => own.below(row, sizes[idx]) as f32,
        }
    })
}

fn bins_of(values: &Array2<f32>, is_sparse: bool) -> Arc<BinMatrix> {
    let sparse = SparseMatrix::from_dense(values.view(), |_, value| !value.is_nan()).unwrap();
    let data = if is_sparse { Dataset::new(sparse) } else { Dataset::new(values) }.unwrap();
    let declare =
        |data: Dataset<'_>, idx| data.into_owned().with_categories(idx, Categories::Codes).unwrap();
    (0..values.ncols()).fold(data.into_owned(), declare).bins(256).unwrap()
}

fn goes_left(split: &BinSplit, value: f32) -> bool {
    match &split.rule {
        _ if value.is_nan() => split.missing_left,
        BinRule::Below(n_left) => (value as u32) < *n_left,
        BinRule::Right(codes) => !codes.contains(&(value as u32)),
    }
}

/// Grows a fixed tree, and checks every histogram and the final margins.
fn check(values: &Array2<f32>, is_sparse: bool, pairs: &[GradientPair], precision: Precision) {
    let all: Vec<u32> = (0..values.ncols() as u32).collect();
    check_trees(values, is_sparse, &[pairs], precision, &[&all]);
}

/// Checks a tree with these `outputs` on each of some `selections` of columns in turn.
fn check_trees(
    values: &Array2<f32>,
    is_sparse: bool,
    outputs: &[&[GradientPair]],
    precision: Precision,
    selections: &[&[u32]],
) {
    let (bins, context) = (bins_of(values, is_sparse), Context::default());
    assert_eq!(matches!(bins.layout(), Layout::Sparse(_)), is_sparse);
    let weights: Vec<f32> = (0..values.nrows()).map(|row| f32::from(row % 11 != 3)).collect();
    let fix = |pairs| FixedGradients::new(pairs, Some(&weights), precision, 1.0, &context).unwrap();
    let gradients: Vec<_> = outputs.iter().copied().map(fix).collect();
    let mut backend = Cpu {}.load(Arc::clone(&bins), outputs.len(), &context).unwrap();
    for columns in selections {
        backend.select_columns(columns).unwrap();
        check_tree(values, &bins, &mut *backend, &gradients, columns);
    }
}

fn check_tree(
    values: &Array2<f32>,
    bins: &BinMatrix,
    backend: &mut dyn LoadedBins,
    gradients: &[FixedGradients<'_>],
    columns: &[u32],
) {
    let ((n_rows, n_columns), schedule) = (values.dim(), backend.schedule());
    let mut outputs = vec![vec![Sums::default(); n_rows]; gradients.len()];
    gradients.iter().zip(&mut outputs).for_each(|(one, rounded)| one.round_into(0, rounded));
    let rows = backend.start_tree(gradients).unwrap();
    let totals = outputs.iter().map(|rounded| rounded.iter().copied().sum::<Sums>());
    assert!(rows.root_sums().iter().copied().eq(totals));

    let splits = [
        BinSplit::new(0, [1, 2], n_columns - 1, BinRule::Below(1), true),
        BinSplit::new(1, [3, 4], 1, BinRule::Right(vec![0]), false),
        BinSplit::new(2, [5, 6], n_columns / 2, BinRule::Below(1), false),
    ];
    let mut nodes = vec![0; n_rows];
    for split in &splits {
        let expected = |idx: usize, rounded: &[Sums]| {
            let mut cells = vec![Sums::default(); bins.columns()[idx].n_bins()];
            for (row, &value) in values.column(idx).iter().enumerate() {
                if nodes[row] == split.node && !value.is_nan() {
                    cells[value as usize] += rounded[row];
                }
            }
            cells
        };
        let place = format!("node {} of {:?}", split.node, values.dim());
        let mut built = vec![Sums { g: 7, h: 7 }; outputs.len() * bins.n_cells()];
        rows.histograms(0..n_columns, &mut [(split.node, &mut built)]).unwrap();
        for (plane, rounded) in built.chunks(bins.n_cells()).zip(&outputs) {
            for idx in columns.iter().map(|&idx| idx as usize) {
                assert!(plane[bins.cells(idx..idx + 1)] == expected(idx, rounded), "{place}");
            }
        }
        for group in schedule.column_groups.iter().filter(|_| schedule.visits_columns) {
            let mut unvisited = columns.to_vec();
            unvisited.retain(|&idx| group.contains(&(idx as usize)));
            let own = unvisited.clone();
            let mut visit = |column_idx: u32, column: ColumnCells<'_>| {
                let expected = expected(column_idx as usize, &outputs[0]);
                let mut cells = vec![Sums::default(); expected.len()];
                for (idx, &cell) in column.cells.iter().enumerate() {
                    cells[column.bin(idx) as usize] = cell;
                }
                assert!(cells == expected && column.bins.is_none_or(<[u32]>::is_sorted), "{place}");
                assert_eq!(unvisited.remove(0), column_idx);
            };
            rows.visit_columns(split.node, &own, &mut visit).unwrap();
            assert!(unvisited.is_empty());
        }
        // The last split is left for `add_leaves` to apply.
        if split.node < 2 {
            rows.partition(&[split]).unwrap();
        }
        for (row, node) in nodes.iter_mut().enumerate().filter(|(_, node)| **node == split.node) {
            *node = split.children[usize::from(!goes_left(split, values[[row, split.column_idx]]))];
        }
    }

    let leaf_values = [3.0, 4.0, 5.0, 6.0].map(|value| vec![value; outputs.len()]);
    let leaves = leaf_values.iter().map(|value| Route::Leaf(value));
    let routes: Vec<_> = splits.iter().map(Route::Split).chain(leaves).collect();
    let mut margins = vec![0.5; outputs.len() * n_rows];
    rows.add_leaves(&routes, &mut margins).unwrap();
    assert!(
        margins
            .iter()
            .zip(nodes.iter().cycle())
            .all(|(&margin, &node)| margin == node as f32 + 0.5)
    );
}

fn random_pairs(n_rows: usize, lowest_h: f32, key: RandomKey) -> Vec<GradientPair> {
    let pair = |row| GradientPair {
        g: key.uniform(2 * row) as f32 - 0.5,
        h: key.uniform(2 * row + 1) as f32 + lowest_h,
    };
    (0..n_rows as u64).map(pair).collect()
}

#[test]
fn every_number_of_bundles_matches_the_plain_loop() {
    for n_columns in 2..=34 {
        let key = RandomKey::new(n_columns as u64);
        let sizes: Vec<usize> = (0..n_columns).map(|idx| if idx < 6 { 2 } else { 255 }).collect();
        // Few rows are added directly, and more through the table.
        for n_rows in [10 + 3 * n_columns, 600 + n_columns] {
            let (values, pairs) = (table(n_rows, &sizes, 1.0, key), random_pairs(n_rows, 0.0, key));
            check(&values, false, &pairs, Precision::Wide);
            check(&values, false, &pairs, Precision::Narrow);
        }
    }
}

#[test]
fn packed_u16_and_sparse_columns_match_the_plain_loop() {
    let key = RandomKey::new(1);
    let mut sizes = vec![2, 2, 2, 2, 2, 2, 3, 7, 256, 256, 40, 5, 2, 300, 70_000, 1000];
    sizes.extend([200; 30]);
    for (density, is_sparse) in [(1.0, false), (0.1, true), (0.02, true)] {
        let values = table(20_011, &sizes, density, key);
        for (precision, lowest_h) in
            [(Precision::Wide, 0.0), (Precision::Narrow, 0.0), (Precision::Narrow, -0.3)]
        {
            check(&values, is_sparse, &random_pairs(values.nrows(), lowest_h, key), precision);
        }
    }
}

#[test]
fn selected_columns_and_several_outputs_match_the_plain_loop() {
    let mut sizes = vec![2, 2, 2, 2, 2, 2, 3, 7, 256, 40, 300, 1000];
    sizes.extend([200; 70]);
    let every = |step: usize| (1..sizes.len() as u32).step_by(step).collect::<Vec<_>>();
    let (half, all, third, last) = (every(2), every(1), every(3), [sizes.len() as u32 - 1]);
    for (n_rows, n_outputs, density) in
        [(70, 1, 1.0), (17_001, 1, 1.0), (9_001, 3, 1.0), (70, 9, 1.0), (900, 5, 0.1)]
    {
        let key = RandomKey::new(n_outputs);
        let values = table(n_rows, &sizes, density, key);
        let outputs: Vec<_> =
            (0..n_outputs).map(|idx| random_pairs(n_rows, 0.0, key.child(idx))).collect();
        let outputs: Vec<_> = outputs.iter().map(Vec::as_slice).collect();
        for precision in [Precision::Wide, Precision::Narrow] {
            check_trees(&values, density < 1.0, &outputs, precision, &[&half, &third, &all, &last]);
        }
    }
}

#[test]
fn the_largest_narrow_gradients_do_not_overflow_a_cell() {
    let values = Array2::from_shape_fn((140_000, 2), |(row, _)| f32::from(row == 0));
    let largest = 1f32.next_down();
    for g in [largest, -largest] {
        let pairs = vec![GradientPair { g, h: largest }; values.nrows()];
        check(&values, false, &pairs, Precision::Narrow);
        check_trees(&values, false, &[&pairs, &pairs], Precision::Narrow, &[&[0, 1]]);
    }
}
