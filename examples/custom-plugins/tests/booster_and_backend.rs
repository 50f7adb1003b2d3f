//! The booster and the histogram backend, through training, saving and loading.

use std::ops::Range;

use hedgerow::ndarray::{Array2, s};
use hedgerow::{Categories, Dataset, Model, Pager, Paging, Params, Result, SparseMatrix, Training};
use hedgerow_core::on_threads;
use hedgerow_core::random::RandomKey;
use hedgerow_custom as _;

const N_ROWS: usize = 400;

/// Whole numbers below 9, of which the share `present` are not missing.
fn features(present: f64) -> Array2<f32> {
    Array2::from_shape_fn((N_ROWS, 6), |(row, idx)| {
        let key = RandomKey::new(row as u64).child(idx as u64);
        if key.uniform(0) < present { key.below(1, 9) as f32 } else { f32::NAN }
    })
}

/// Some rows of a table whose label is `3 x1 - 2 x4 + 5`.
fn linear_table(rows: Range<usize>) -> Result<Dataset<'static>> {
    let features = features(1.0).slice(s![rows, ..]).to_owned();
    let labels = 3.0 * &features.column(1) - 2.0 * &features.column(4) + 5.0;
    Dataset::new(features)?.with_labels(&labels)
}

fn params(pairs: &str) -> Params {
    pairs.split_whitespace().filter_map(|pair| pair.split_once('=')).collect()
}

fn trained_bytes(pairs: &str, data: &Dataset<'_>, n_rounds: usize) -> Result<Vec<u8>> {
    hedgerow::train(&params(pairs), data, n_rounds)?.to_bytes()
}

fn saved_and_loaded(model: &Model) -> Result<Model> {
    let folder = tempfile::tempdir()?;
    model.save(folder.path().join("model.hedgerow"))?;
    Model::load(folder.path().join("model.hedgerow"))
}

#[test]
fn the_booster_learns_a_line_and_survives_saving() -> Result<()> {
    let data = linear_table(0..N_ROWS)?;
    let model = hedgerow::train(&params("booster=componentwise eta=0.5"), &data, 40)?;
    let loaded = saved_and_loaded(&model)?;
    assert_eq!(loaded.booster().name(), "componentwise");
    assert_eq!(loaded.predict(&data)?, model.predict(&data)?);
    let far_row = Dataset::new(Array2::from_elem((1, 6), 100.0f32))?;
    assert!((loaded.predict(&far_row)?[[0, 0]] - 105.0).abs() < 0.01);
    Ok(())
}

#[test]
fn the_booster_gives_the_same_bytes_sliced_continued_and_on_workers() -> Result<()> {
    let (pairs, data) = ("booster=componentwise", linear_table(0..N_ROWS)?);
    let whole = hedgerow::train(&params(pairs), &data, 6)?;
    let start = saved_and_loaded(&whole.slice(0..2, 1)?)?;
    let continued = Training::new(&params(pairs), 4).continue_from(start).run(&data)?.model;
    assert!(continued.to_bytes()? == whole.to_bytes()?);
    for bytes in on_threads(2, |worker| {
        let rows = if worker.rank() == 0 { 0..90 } else { 90..N_ROWS };
        trained_bytes(pairs, &linear_table(rows)?.join(worker)?, 6)
    }) {
        assert!(bytes? == whole.to_bytes()?);
    }
    Ok(())
}

#[test]
fn the_backend_gives_the_bytes_of_the_cpu() -> Result<()> {
    let labels = || (0..N_ROWS).map(|row| (row % 3) as f32);
    let dense = Dataset::new(features(0.8))?.with_categories(2, Categories::Codes)?;
    let sparse = SparseMatrix::from_dense(features(0.15).view(), |_, value| !value.is_nan())?;
    for data in [dense.with_labels(labels())?, Dataset::new(sparse)?.with_labels(labels())?] {
        for pairs in [
            "subsample=0.7",
            "tree_method=approx grow_policy=lossguide max_leaves=9",
            "objective=multi:softprob multi_strategy=multi_output_tree",
        ] {
            let model = hedgerow::train(&params(&format!("{pairs} device=plain")), &data, 3)?;
            assert!(model.booster().trees().iter().all(|tree| tree.n_leaves() > 4), "{pairs}");
            let bytes = saved_and_loaded(&model)?.to_bytes()?;
            assert!(bytes == trained_bytes(pairs, &data, 3)?, "{pairs}");
        }
    }
    Ok(())
}

/// `round_leaves` and `plain` declare nothing, and so have the default capabilities.
#[test]
fn a_job_that_a_plugin_does_not_support_is_refused() -> Result<()> {
    let refusal = |pairs: &str, data: &Dataset<'_>| {
        trained_bytes(pairs, data, 1).err().map(|error| error.to_string()).unwrap_or_default()
    };
    let (data, rounding) =
        (linear_table(0..N_ROWS)?, "updater=grow_quantile_histmaker,round_leaves");
    let categorical = data.clone().with_categories(2, Categories::Codes)?;
    assert!(refusal("booster=componentwise", &categorical).contains("with categorical features"));

    let two_labels = data.clone().with_label_columns(Array2::zeros((N_ROWS, 2)).view())?;
    let vectors = refusal(&format!("{rounding} multi_strategy=multi_output_tree"), &two_labels);
    assert!(vectors.contains("round_leaves cannot work with vector leaves"), "{vectors}");

    let mut pager = Pager::new(Paging::new(1 << 30))?;
    pager.push(&data)?;
    assert_eq!(
        refusal("device=plain", &pager.finish()?),
        "device=plain: this backend cannot work under a memory limit; use device=cpu, or drop the \
         limit"
    );

    for pairs in [rounding, "device=plain"] {
        for message in on_threads(2, |worker| -> Result<String> {
            Ok(refusal(pairs, &data.clone().join_columns(worker)?))
        }) {
            assert!(message?.contains("cannot work under a column split"), "{pairs}");
        }
    }
    Ok(())
}
