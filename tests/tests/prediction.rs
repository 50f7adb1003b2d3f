//! Every way to a prediction gives the bits of a plain walk, and one row allocates nothing.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hedgerow::ndarray::{Array2, ArrayViewMut2, ShapeBuilder, s};
use hedgerow::{
    Categories, Dataset, Error, Model, Output, PredictOptions, Result, Structure, Warnings,
};
use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{Booster, BoosterTrainer, Shape};

use crate::support::{Table, assert_refused, assert_warned_once, column, predict, to_csr, train};

/// Each kind of model, with its objective.
const MODELS: [(&str, &str); 6] = [
    ("binary:logistic", "max_depth=5"),
    ("reg:squarederror", "grow_policy=lossguide max_depth=0 max_leaves=40"),
    ("multi:softmax", "num_class=3 num_parallel_tree=2 subsample=0.7"),
    ("multi:softprob", "num_class=3 multi_strategy=multi_output_tree"),
    ("binary:logistic", "booster=dart rate_drop=0.3"),
    ("multi:softprob", "num_class=3 booster=gblinear"),
];
const N_ROUNDS: usize = 12;

/// Models of every kind on numbers, and of trees on categories too, each with its features.
fn models() -> impl Iterator<Item = (Model, Array2<f32>)> {
    let tables = [(Table::mostly_missing(700, 1), MODELS.len()), (Table::mixed(700, 2), 3)];
    tables.into_iter().flat_map(|(table, n_models)| {
        MODELS.into_iter().take(n_models).map(move |(objective, pairs)| {
            let pairs = format!("objective={objective} {pairs}");
            (train(&pairs, &table.dense(objective), N_ROUNDS), table.features.clone())
        })
    })
}

fn bits(values: &Array2<f32>) -> Array2<u32> {
    values.mapv(f32::to_bits)
}

/// The margins and leaves of some `rounds` of a model of trees, from `Tree::leaf`.
fn plain_walk(model: &Model, rows: &Array2<f32>, rounds: Range<usize>) -> Option<[Array2<f32>; 2]> {
    let Structure::Trees(mut trees) = model.booster().structure() else { return None };
    trees.retain(|placed| rounds.contains(&placed.round));
    let no_rounds = PredictOptions::new().output(Output::Margin).rounds(0..0);
    let mut margins = model.predict_with(&Dataset::new(rows).unwrap(), &no_rounds).unwrap();
    let leaves = Array2::from_shape_fn((rows.nrows(), trees.len()), |(row, tree_idx)| {
        let placed = trees[tree_idx];
        let leaf = placed.tree.leaf(|idx| rows[[row, idx as usize]]);
        for (offset, value) in placed.tree.value(leaf).iter().enumerate() {
            margins[[row, placed.output_idx + offset]] += placed.weight * value;
        }
        leaf as f32
    });
    Some([margins, leaves])
}

#[test]
fn tables_of_any_form_and_size_get_the_margins_and_leaves_of_a_plain_walk() {
    for (model, rows) in models() {
        for (rounds, n_rows) in [(0..N_ROUNDS, 700), (3..11, 700), (0..5, 40), (1..N_ROUNDS, 3)] {
            let rows = rows.slice(s![..n_rows, ..]).to_owned();
            let Some(expected) = plain_walk(&model, &rows, rounds.clone()) else { continue };
            let mut by_column = Array2::zeros(rows.dim().f());
            by_column.assign(&rows);
            for data in [Dataset::new(&rows), Dataset::new(by_column), Dataset::new(to_csr(&rows))]
            {
                let data = data.unwrap();
                for (output, expected) in [Output::Margin, Output::Leaf].into_iter().zip(&expected)
                {
                    let options = PredictOptions::new().output(output).rounds(rounds.clone());
                    let values = model.predict_with(&data, &options).unwrap();
                    assert_eq!(bits(&values), bits(expected), "{output:?} of {rounds:?}");
                }
            }
        }
    }
}

#[test]
fn rows_get_the_bits_of_their_table_on_many_threads_and_allocate_nothing() {
    for (model, rows) in models() {
        let (data, matrix) = (Dataset::new(&rows).unwrap(), to_csr(&rows));
        let first_round = if model.booster().has_separate_rounds() { 2 } else { 0 };
        for output in [Output::Value, Output::Margin, Output::Class, Output::Probability] {
            let options = PredictOptions::new().output(output).rounds(first_round..N_ROUNDS);
            let Ok(predictor) = model.row_predictor(&options) else {
                assert_refused(model.predict_with(&data, &options), &["no classes"]);
                continue;
            };
            let expected = bits(&model.predict_with(&data, &options).unwrap());
            let check = |row_indices: Range<usize>| {
                let (mut buffer, n_before) = ([0.0; 3], allocations::count());
                for row_idx in row_indices {
                    let is_right = |values: Result<&[f32]>| {
                        let bits = values.unwrap().iter().map(|value| value.to_bits());
                        bits.eq(expected.row(row_idx).iter().copied())
                    };
                    let (dense, (indices, values)) = (rows.row(row_idx), matrix.row(row_idx));
                    assert!(is_right(predictor.predict(dense.as_slice().unwrap(), &mut buffer)));
                    assert!(is_right(predictor.predict_sparse(indices, values, &mut buffer)));
                }
                model.row_predictor(&options).unwrap();
                assert_eq!(allocations::count(), n_before);
                drop(std::hint::black_box(vec![0u8]));
                assert_eq!(allocations::count(), n_before + 1, "the count is not being kept");
            };
            std::thread::scope(|scope| {
                for start in [0, 50, 100] {
                    scope.spawn(move || check(start..start + 100));
                }
            });
        }
    }
}

#[test]
fn a_row_that_will_not_do_is_refused() {
    let rows = column([1.0, 2.0]);
    let data = Dataset::new(&rows).unwrap().with_labels([0, 1]).unwrap();
    let model = train("booster=gblinear objective=binary:logistic", &data, 2);
    let predictor =
        model.row_predictor(&PredictOptions::new().output(Output::Probability)).unwrap();
    let buffer = &mut [0.0; 2];
    assert_refused(predictor.predict(&[1.0, 2.0], buffer), &["2 values", "needs 1"]);
    assert_refused(predictor.predict(&[1.0], &mut [0.0]), &["room for 1", "needs 2"]);
    assert_refused(predictor.predict(&[f32::INFINITY], buffer), &["infinite"]);
    for (indices, values) in [(&[0, 0][..], &[1.0, 1.0][..]), (&[1], &[1.0]), (&[0], &[])] {
        assert_refused(predictor.predict_sparse(indices, values, buffer), &["all below 1"]);
    }
    let leaves = PredictOptions::new().output(Output::Leaf);
    assert_refused(model.row_predictor(&leaves), &["Leaf", "predict_with"]);
    assert_refused(model.predict_with(&data, &leaves), &["no leaves"]);
    assert_refused(model.row_predictor(&PredictOptions::new().rounds(0..3)), &["has 2"]);
}

#[test]
fn unseen_categories_are_missing_in_a_row_and_counted_once_over_batches() {
    let of_soils = |codes: &[f32], names: &[&str]| {
        let names = Categories::Named(names.iter().map(|&name| name.to_owned()).collect());
        Dataset::new(column(codes.iter().copied())).unwrap().with_categories(0, names).unwrap()
    };
    let data = of_soils(&[0.0, 1.0, f32::NAN], &["chalk", "clay"]).with_labels([1, 5, 6]).unwrap();
    let model = train("min_child_weight=0", &data, 3);
    let [of_chalk, _, of_gap] = model.predict(&data).unwrap().as_slice().unwrap()[..] else {
        panic!("expected three predictions")
    };
    assert_ne!(of_chalk, of_gap);

    let (warnings, take) = Warnings::collected();
    let options = PredictOptions::new().warnings(warnings);
    assert_eq!(
        model.row_predictor(&options).unwrap().predict(&[7.0], &mut [0.0]).unwrap(),
        [of_gap]
    );
    assert_warned_once(&take(), &["1 in column 0", "7"]);

    let mut batches = model.batch_predictor(&options);
    let first = batches.predict(&of_soils(&[0.0, 1.0], &["peat", "chalk"])).unwrap();
    assert_eq!(first, column([of_gap, of_chalk]));
    assert_eq!(batches.predict(&of_soils(&[0.0; 600], &["sand"])).unwrap(), column([of_gap; 600]));
    assert!(take().is_empty());
    batches.finish();
    assert_warned_once(&take(), &["601 in column 0", "peat"]);
}

/// A booster's trees behind only the methods that a third party must write, and `structure`.
#[derive(Debug)]
struct Bare<'a>(&'a dyn Booster);

impl Booster for Bare<'_> {
    fn n_rounds(&self) -> usize {
        self.0.n_rounds()
    }

    fn add_margins(
        &self,
        features: &AlignedFeatures<'_>,
        rounds: Range<usize>,
        margins: ArrayViewMut2<'_, f32>,
    ) -> Result<()> {
        self.0.add_margins(features, rounds, margins)
    }

    fn keep_rounds(&mut self, _: &[usize]) -> Result<()> {
        Err(Error::model("it is borrowed"))
    }

    fn check(&self, shape: Shape) -> Result<()> {
        self.0.check(shape)
    }

    fn structure(&self) -> Structure<'_> {
        self.0.structure()
    }

    fn trainer(&self, params: &ParamReader, shape: Shape) -> Result<Box<dyn BoosterTrainer>> {
        self.0.trainer(params, shape)
    }
}

#[test]
fn a_third_partys_trees_have_leaves_by_default() {
    let data = Table::mixed(150, 3).dense("reg:squarederror");
    let model = train("max_depth=4", &data, 5);
    let leaves = Bare(model.booster()).leaves(&AlignedFeatures::as_is(&data), 1..4).unwrap();
    assert_eq!(leaves, predict(&model, &data, Output::Leaf).slice(s![.., 1..4]));
}

#[allow(unsafe_code)]
mod allocations {
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::cell::Cell;

    thread_local!(static COUNT: Cell<usize> = const { Cell::new(0) });

    /// How many times this thread has asked for memory.
    pub(super) fn count() -> usize {
        COUNT.get()
    }

    struct Counting;

    #[global_allocator]
    static ALLOCATOR: Counting = Counting;

    // SAFETY: every call goes to the system's allocator as it came.
    unsafe impl GlobalAlloc for Counting {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            COUNT.set(COUNT.get() + 1);
            // SAFETY: the caller's promises are the ones that this needs.
            unsafe { System.alloc(layout) }
        }

        unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
            COUNT.set(COUNT.get() + 1);
            // SAFETY: as for `alloc`.
            unsafe { System.alloc_zeroed(layout) }
        }

        unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
            // SAFETY: as for `alloc`.
            unsafe { System.dealloc(pointer, layout) }
        }
    }
}

#[test]
fn a_cancelled_prediction_is_an_error_and_never_a_partial_result() {
    let table = Table::mostly_missing(100, 1);
    for booster in ["booster=gbtree", "booster=gblinear"] {
        let data = table.dense("reg:squarederror");
        let model = train(booster, &data, 2);
        for output in [Output::Value, Output::Contributions, Output::ApproximateContributions] {
            let flag = Arc::new(AtomicBool::new(false));
            let options = PredictOptions::new().output(output).cancel_on(Arc::clone(&flag));
            let options = options.warnings(Warnings::silent());
            assert_eq!(
                model.predict_with(&data, &options).unwrap(),
                predict(&model, &data, output)
            );
            flag.store(true, Ordering::Relaxed);
            assert_refused(model.predict_with(&data, &options), &["cancelled"]);
        }
    }
}
