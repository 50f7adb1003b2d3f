//! Compares the kernels with plain loops over the raw values.

mod shortlists;
mod statistics;

use hedgerow_core::data::{Categories, SparseMatrix};
use hedgerow_core::gradients::{GradientPair, Precision};
use hedgerow_core::ndarray::Array2;
use hedgerow_core::plugin::{BinRule, BinSplit, Route};
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Dataset, Warnings};

use super::packing::Packing;
use super::split_log::ROOT;
use super::*;
use crate::error::GpuError;
use crate::gpu::Gpu;

const AMPLE: Limits = Limits { binding: 128 << 20, page: 128 << 20, memory: usize::MAX };
const TUNING: Tuning =
    Tuning { histogram_rows: 8192, partition_rows: 2048, banked_columns: 16, list_splits: 256 };

/// Category codes, so that each value is its own bin, and gradients for them.
struct Case {
    values: Array2<f32>,
    bins: Arc<BinMatrix>,
    /// For each output.
    pairs: Vec<Vec<GradientPair>>,
    key: RandomKey,
    tuning: Tuning,
}

impl Case {
    /// Columns with so many bins each, in which `density(row)` of a row's values are present.
    fn new(n_rows: usize, sizes: &[usize], density: impl Fn(usize) -> f64, n_outputs: u64) -> Self {
        let key = RandomKey::new(n_rows as u64);
        let values = Array2::from_shape_fn((n_rows, sizes.len()), |(row, idx)| {
            let own = key.child(idx as u64);
            match own.child(0).uniform(row as u64) < density(row) {
                _ if row == 0 => sizes[idx] as f32 - 1.0,
                true => own.below(row as u64, sizes[idx]) as f32,
                false => f32::NAN,
            }
        });
        let sparse = SparseMatrix::from_dense(values.view(), |_, value| !value.is_nan());
        let data = Dataset::new(sparse.unwrap());
        let declare = |data: Dataset<'static>, idx| data.with_categories(idx, Categories::Codes);
        let bins = (0..sizes.len()).try_fold(data.unwrap(), declare).unwrap().bins(256).unwrap();
        let pairs_of = |output| {
            let draw = |idx| key.named("pairs").child(output).uniform(idx) as f32 - 0.4;
            (0..n_rows as u64)
                .map(|row| GradientPair { g: -draw(2 * row), h: draw(2 * row + 1) })
                .collect()
        };
        Self { values, bins, pairs: (0..n_outputs).map(pairs_of).collect(), key, tuning: TUNING }
    }

    fn dense(n_rows: usize) -> Self {
        let sizes = [2, 255, 256, 7, 300, 3, 70_000, 1500, 40, 200, 200, 200, 200, 200];
        Self::new(n_rows, &sizes, |_| 0.9, 1)
    }

    /// One row in 500 has over a thousand values.
    fn sparse(n_rows: usize) -> Self {
        let sizes: Vec<usize> = (0..1100).map(|idx| 1 + idx % 7).collect();
        let case = Self::new(n_rows, &sizes, |row| if row % 500 == 7 { 1.0 } else { 0.05 }, 1);
        assert!(matches!(case.bins.layout(), hedgerow_core::bins::Layout::Sparse(_)));
        case
    }

    fn random_split(&self, node: usize, left: usize) -> BinSplit {
        let key = self.key.named("splits").child(node as u64);
        let column_idx = key.below(0, self.values.ncols());
        let n_bins = self.bins.columns()[column_idx].n_bins() as u32;
        let rule = match key.below(1, 2) {
            0 => BinRule::Below(n_bins / 2),
            _ => BinRule::Right(
                (0..n_bins).filter(|&bin| key.child(1).below(bin.into(), 2) == 0).collect(),
            ),
        };
        BinSplit::new(node, [left, left + 1], column_idx, rule, key.below(2, 2) == 0)
    }

    fn child_of(&self, split: &BinSplit, row: usize) -> usize {
        let value = self.values[[row, split.column_idx]];
        let goes_left = match &split.rule {
            _ if value.is_nan() => split.missing_left,
            BinRule::Below(n_left) => (value as u32) < *n_left,
            BinRule::Right(codes) => codes.binary_search(&(value as u32)).is_err(),
        };
        split.children[usize::from(!goes_left)]
    }

    fn load(&self, gpu: Arc<Gpu>, limits: Limits, context: &Context) -> DeviceData {
        let workspace = Arc::new(Mutex::new(Workspace::new(gpu)));
        DeviceData::new(Arc::clone(&self.bins), workspace, limits, self.tuning, context)
    }

    /// Grows a random full tree, and checks the root's sums, some histograms and the margins.
    fn check(&self, backend: &mut DeviceData, precision: Precision, depth: usize) {
        let (n_rows, n_cells, context) =
            (self.values.nrows(), self.bins.n_cells(), Context::default());
        let weights: Vec<f32> = (0..n_rows).map(|row| f32::from(row % 11 != 3)).collect();
        let fix =
            |pairs| FixedGradients::new(pairs, Some(&weights), precision, 1.0, &context).unwrap();
        let gradients: Vec<_> = self.pairs.iter().map(|pairs| fix(pairs)).collect();
        let mut rounded = vec![vec![Sums::default(); n_rows]; gradients.len()];
        gradients.iter().zip(&mut rounded).for_each(|(fixed, out)| fixed.round_into(0, out));
        let rows = LoadedBins::start_tree(backend, &gradients).unwrap();
        let totals: Vec<Sums> = rounded.iter().map(|pairs| pairs.iter().copied().sum()).collect();
        assert_eq!(rows.root_sums(), totals);

        let (mut nodes, mut splits) = (vec![ROOT; n_rows], Vec::new());
        for level_idx in 0..depth {
            let level = (1 << level_idx) - 1..(2 << level_idx) - 1;
            // One level asks for no histograms, so that two partitions are pending together.
            let asked: Vec<usize> =
                level.clone().rev().take(if level_idx == 2 { 0 } else { 3 }).collect();
            let mut expected = vec![vec![Sums::default(); rounded.len() * n_cells]; asked.len()];
            for ((row, idx), &value) in
                self.values.indexed_iter().filter(|(_, value)| !value.is_nan())
            {
                let Some(position) = asked.iter().position(|&node| node == nodes[row]) else {
                    continue;
                };
                for (cells, pairs) in expected[position].chunks_mut(n_cells).zip(&rounded) {
                    cells[self.bins.cells(idx..idx).start + value as usize] += pairs[row];
                }
            }
            let mut built = vec![vec![Sums { g: 7, h: 7 }; rounded.len() * n_cells]; asked.len()];
            let mut requests: Vec<_> =
                asked.into_iter().zip(built.iter_mut().map(|cells| &mut cells[..])).collect();
            rows.histograms(0..self.values.ncols(), &mut requests).unwrap();
            assert!(built == expected, "level {level_idx}, {precision:?}");

            splits.extend(level.clone().map(|node| self.random_split(node, 2 * node + 1)));
            // The last level is left for `add_leaves` to make.
            if level_idx + 1 < depth {
                rows.partition(&splits[level].iter().collect::<Vec<_>>()).unwrap();
            }
            nodes
                .iter_mut()
                .enumerate()
                .for_each(|(row, node)| *node = self.child_of(&splits[*node], row));
        }

        let value = |node: usize, output_idx: usize| (node + 10_000 * output_idx) as f32;
        let values_of = |node| (0..rounded.len()).map(|idx| value(node, idx)).collect();
        let values: Vec<Vec<f32>> = (splits.len()..2 * splits.len() + 1).map(values_of).collect();
        let leaves = values.iter().map(|values| Route::Leaf(values));
        let routes: Vec<_> = splits.iter().map(Route::Split).chain(leaves).collect();
        let mut margins = vec![0.5; rounded.len() * n_rows];
        rows.add_leaves(&routes, &mut margins).unwrap();
        let expected = |idx: usize| 0.5 + value(nodes[idx % n_rows], idx / n_rows);
        assert!(margins.iter().enumerate().all(|(idx, &margin)| margin == expected(idx)));
    }

    /// Checks a narrow tree and then a wide one, and returns how the rows were paged.
    fn check_both(&self, limits: Limits, depth: usize) -> Paging {
        let mut backend = self.load(Gpu::for_tests(), limits, &Context::default());
        self.check(&mut backend, Precision::Narrow, depth);
        self.check(&mut backend, Precision::Wide, depth);
        backend.bins.paging
    }
}

#[test]
fn on_a_gpu_codes_of_every_width_match_the_plain_loop() {
    for n_rows in [1, 255, 2049, 20_011] {
        assert_eq!(Case::dense(n_rows).check_both(AMPLE, 5).pages.len(), 1);
    }
}

#[test]
fn on_a_gpu_banked_columns_of_one_byte_and_of_two_match_the_plain_loop() {
    // The wider codes before each kind leave it starting in the middle of a vector.
    let sizes = [&[256; 19][..], &[300; 5], &[255; 11], &[3; 12]].concat();
    for banked_columns in [16, 8] {
        let case = Case {
            tuning: Tuning { banked_columns, ..TUNING },
            ..Case::new(3_000, &sizes, |_| 0.9, 1)
        };
        let [n_banked, n_groups] = Packing::new(Arc::clone(&case.bins), case.tuning).n_groups(true);
        assert!(n_banked >= 42 / banked_columns && n_groups == n_banked + 1);
        case.check_both(AMPLE, 3);
    }
}

#[test]
fn on_a_gpu_that_gives_no_answer_in_time_the_wait_ends() {
    let (case, context) = (Case::dense(100), Context::default());
    let mut backend = case.load(Gpu::with_deadline(std::time::Duration::ZERO), AMPLE, &context);
    let gradients =
        [FixedGradients::new(&case.pairs[0], None, Precision::Wide, 1.0, &context).unwrap()];
    let error = LoadedBins::start_tree(&mut backend, &gradients).err().unwrap();
    assert!(error.to_string().contains("lost (it gave no answer"), "{error}");
}

#[test]
fn on_a_gpu_sparse_rows_match_the_plain_loop() {
    Case::sparse(4_500).check_both(AMPLE, 5);
}

#[test]
fn on_a_gpu_many_columns_and_outputs_match_the_plain_loop() {
    Case::new(3_000, &[2; 150], |_| 1.0, 3).check_both(AMPLE, 4);
}

#[test]
fn on_a_gpu_a_tree_may_outgrow_its_table_of_nodes() {
    Case::new(5_000, &[16; 20], |_| 0.9, 1).check_both(AMPLE, 11);
}

#[test]
fn on_a_gpu_pages_match_the_plain_loop_whether_resident_or_streamed() {
    for case in [Case::new(9_000, &[200; 9], |_| 0.9, 2), Case::sparse(2_000)] {
        let paged = case.check_both(Limits { page: 150_000, ..AMPLE }, 5);
        assert!(paged.pages.len() > 2 && paged.n_resident == paged.pages.len());
        let streamed = case.check_both(Limits { memory: 400_000, ..AMPLE }, 5);
        assert!(streamed.n_resident > 0 && streamed.pages.len() > streamed.n_resident + 1);
    }
}

#[test]
fn on_a_gpu_the_largest_gradients_do_not_overflow_a_slot() {
    let largest = 1f32.next_down();
    for (g, n_columns) in [(largest, 2), (-largest, 2), (largest, 6), (-largest, 6)] {
        let mut case = Case::new(40_000, &vec![1; n_columns], |_| 1.0, 1);
        case.pairs[0].fill(GradientPair { g, h: -g });
        case.check_both(AMPLE, 1);
    }
}

#[test]
fn on_a_gpu_that_refuses_memory_the_data_is_streamed() {
    let case = Case::new(30_000, &[200; 9], |_| 0.9, 1);
    let (warnings, take) = Warnings::collected();
    // The bins and narrow gradients fit, so it is the second tree that runs short.
    let mut backend = case.load(
        Gpu::short_of_memory(400_000),
        Limits { page: 1 << 20, ..AMPLE },
        &Context::solo(warnings),
    );
    case.check(&mut backend, Precision::Narrow, 4);
    case.check(&mut backend, Precision::Wide, 4);
    assert!(backend.bins.paging.n_resident < backend.bins.paging.pages.len());
    assert!(matches!(&take()[..], [warning] if warning.contains("streamed")));

    let mut backend =
        case.load(Gpu::short_of_memory(100), AMPLE, &Context::solo(Warnings::silent()));
    let context = Context::default();
    let gradients =
        [FixedGradients::new(&case.pairs[0], None, Precision::Wide, 1.0, &context).unwrap()];
    let error = LoadedBins::start_tree(&mut backend, &gradients).err().unwrap();
    assert_eq!(error.to_string(), "the GPU is out of memory");
}

#[test]
fn pages_cover_the_rows_within_their_limits() {
    let case = Case::sparse(2_000);
    let packing = Packing::new(Arc::clone(&case.bins), TUNING);
    let row_bytes = RowBytes { n_outputs: 2, for_margins: 0 };
    let paging = Paging::new(&packing, row_bytes, Limits { page: 10_000, ..AMPLE }).unwrap();
    assert!(paging.pages.iter().cloned().flatten().eq(0..2_000) && paging.page_bytes <= 10_000);
    for limits in [Limits { page: 4_000, ..AMPLE }, Limits { binding: 50_000, ..AMPLE }] {
        assert!(matches!(Paging::new(&packing, row_bytes, limits), Err(GpuError::Unsupported(_))));
    }
}
