//! A GPU's model is the CPU's, byte for byte.

use hedgerow::gpu::{Activity, activity};
use hedgerow::{Dataset, Model, all_plugins};

use super::{take_turn, trained};
use crate::support::{LEVELS, REGROWING, Table, column};

const SQUARED: &str = "reg:squarederror";
const LOSSGUIDE: &str = "grow_policy=lossguide max_depth=0 max_leaves=24";
const SAMPLING: &str = "subsample=0.7 colsample_bytree=0.8 colsample_bynode=0.8 seed=3";
const N_ROUNDS: usize = 3;

/// Trains with `on_gpu` added and without it, and returns what the GPU did.
#[track_caller]
fn check_with(on_gpu: &str, pairs: &str, data: &Dataset<'_>, n_rounds: usize) -> Activity {
    let (expected, _) = trained(pairs, data, n_rounds).unwrap();
    let _turn = take_turn();
    let before = activity();
    let (bytes, warnings) = trained(&format!("{pairs} {on_gpu}"), data, n_rounds).unwrap();
    let work = activity().since(&before);
    assert!(bytes == expected, "{on_gpu} changed the model of {pairs}");
    assert!(warnings.iter().all(|warning| warning.contains("old")), "{warnings:?}");
    let model = Model::from_bytes(&bytes).unwrap();
    let trees = model.booster().trees();
    assert!(trees.iter().all(|tree| tree.n_nodes() > 3), "{pairs} grew stumps");
    // More than the roots' rows.
    assert!(work.n_rows_summed > (trees.len() * data.n_rows()) as u64, "{pairs}: {work:?}");
    work
}

#[track_caller]
fn check(pairs: &str, data: &Dataset<'_>) -> Activity {
    check_with("device=wgpu", pairs, data, N_ROUNDS)
}

#[test]
fn on_a_gpu_each_method_policy_and_precision_on_dense_and_sparse_rows() {
    let objective = "binary:logistic";
    let (dense, sparse) = (Table::mixed(9_000, 1), Table::mostly_missing(5_000, 2));
    for data in [dense.dense(objective), sparse.sparse(objective)] {
        for method in ["hist", "approx"] {
            for policy in ["max_depth=5", LOSSGUIDE] {
                for precision in ["wide", "narrow"] {
                    let own = format!("tree_method={method} gradient_precision={precision}");
                    check(&format!("objective={objective} {policy} {own}"), &data);
                }
            }
        }
    }
}

#[test]
fn on_a_gpu_sampling_weights_constraints_and_categories() {
    let weights = (0..3_000).map(|row| (row % 7) as f32 / 3.0);
    let data = Table::mixed(3_000, 3).dense(SQUARED).with_weights(weights).unwrap();
    for pairs in [
        SAMPLING,
        "subsample=0.4 sampling_method=gradient_based",
        "monotone_constraints=(1,-1,0,1)",
        "interaction_constraints=[[0,1,9],[2,3,8]]",
        "max_cat_to_onehot=64",
        "extra_trees=true min_data_in_leaf=4 min_data_per_group=3 cat_smooth=2",
        "max_cat_to_onehot=1 max_cat_threshold=5",
        "grow_policy=lossguide max_leaves=30 max_cached_hist_node=1",
        "booster=dart rate_drop=0.5",
        "num_parallel_tree=2 subsample=0.8",
        "max_depth=0 min_child_weight=0",
        "alpha=2 lambda=0 gamma=0.5 max_delta_step=0.3",
        "colsample_bytree=0.3 gradient_precision=narrow",
        "colsample_bytree=0.3 tree_method=approx",
    ] {
        check(pairs, &data);
    }
}

#[test]
fn on_a_gpu_every_objective() {
    let table = Table::mixed(1_500, 10).strip(0..6);
    for plugin in all_plugins().iter().filter(|plugin| plugin.kind == "objective") {
        let pairs = format!(
            "objective={} {LEVELS} max_depth=3 min_child_weight=0 scale_pos_weight=1.3",
            plugin.name
        );
        check(&pairs, &table.dense(plugin.name));
    }
}

#[test]
fn on_a_gpu_the_sizes_of_the_kernels_change_nothing() {
    let data = Table::mixed(3_000, 11).dense(SQUARED);
    for own in [
        "gpu_histogram_rows=300 gpu_partition_rows=700",
        "gpu_histogram_columns=8 gpu_shortlist=2",
        "gpu_histogram_columns=0 gpu_shortlist=0",
        // The pool has room for four histograms.
        "gpu_memory=400kB",
    ] {
        check_with(
            &format!("device=wgpu {own}"),
            "max_depth=5 gradient_precision=narrow",
            &data,
            2,
        );
    }
}

#[test]
fn on_a_gpu_several_outputs() {
    let data = Table::mixed(3_000, 4).dense("multi:softprob");
    for strategy in ["one_output_per_tree", "multi_output_tree"] {
        for precision in ["wide", "narrow"] {
            let own = format!("multi_strategy={strategy} gradient_precision={precision}");
            check(&format!("objective=multi:softprob max_depth=4 {own}"), &data);
        }
    }
}

#[test]
fn on_a_gpu_more_than_256_bins() {
    let data = Table::mixed(9_000, 5).dense(SQUARED);
    for own in ["max_bin=700", "max_bin=5000", "max_bin=5000 gradient_precision=narrow"] {
        check(&format!("max_depth=4 {own}"), &data);
    }
}

#[test]
fn on_a_gpu_pages_stay_or_are_streamed() {
    let (dense, sparse) = (Table::mixed(12_000, 6), Table::mostly_missing(12_000, 7));
    for data in [dense.dense(SQUARED), sparse.sparse(SQUARED)] {
        for policy in ["max_depth=4", "grow_policy=lossguide max_leaves=8"] {
            let pairs = format!("{policy} {SAMPLING} max_bin=32");
            let paged = check_with("device=wgpu gpu_page_size=100kB", &pairs, &data, N_ROUNDS);
            assert!((5..10).contains(&paged.n_pages_uploaded), "{paged:?}");
            let streamed = check_with("device=wgpu gpu_memory=500kB", &pairs, &data, N_ROUNDS);
            assert!(streamed.n_pages_uploaded > 30, "{streamed:?}");
        }
    }
}

#[test]
fn on_a_gpu_old_spellings_choose_it() {
    let data = Table::mixed(1_000, 9).dense(SQUARED);
    for spelling in ["device=cuda", "device=gpu:0", "tree_method=gpu_hist", "gpu_id=0"] {
        check_with(&format!("{spelling} gpu_software=true"), "max_depth=3", &data, 1);
    }
}

#[test]
fn on_a_gpu_data_with_nothing_to_split() {
    let _turn = take_turn();
    for values in [vec![1.0], vec![f32::NAN; 3], vec![2.0; 300]] {
        let labels = (0..values.len()).map(|row| row as f32);
        let data = Dataset::new(column(values)).unwrap().with_labels(labels).unwrap();
        let on = |device| trained(&format!("base_score=9 device={device}"), &data, 2).unwrap();
        assert!(on("wgpu") == on("cpu"));
    }
}

#[test]
fn on_a_gpu_the_same_trees_are_grown_again() {
    check(REGROWING, &Table::with_small_group().dense(SQUARED));
}
