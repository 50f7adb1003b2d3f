//! Margins that stay on a GPU are the host's whenever something reads or changes them.

use hedgerow::gpu::{activity, lose_device_at};
use hedgerow::ndarray::{Array2, Axis, stack};
use hedgerow::{Dataset, Output, Training, Warnings};

use super::{take_turn, trained};
use crate::support::{Table, assert_refused, assert_warned_once, params};

const SQUARED: &str = "reg:squarederror";

#[test]
fn on_a_gpu_offsets_several_labels_and_a_continued_model() {
    let _turn = take_turn();
    let table = Table::mixed(2_000, 1);
    let signal = Array2::from_shape_fn((2_000, 1), |(row, _)| table.signal[row]);
    let labels = stack![Axis(1), signal.column(0), signal.column(0).mapv(f32::abs)];
    let data = table.dense(SQUARED).with_label_columns(labels.view()).unwrap();
    let data = data.with_base_margin((&labels / 3.0).view()).unwrap();
    let on = |device: &str| {
        let params = params(&format!("max_depth=3 device={device}"));
        let first = Training::new(&params, 2).run(&data).unwrap().model;
        Training::new(&params, 2).continue_from(first).run(&data).unwrap().model.to_bytes().unwrap()
    };
    assert!(on("wgpu") == on("cpu"));
}

#[test]
fn on_a_gpu_steps_of_every_kind_may_follow_each_other() {
    let _turn = take_turn();
    let (data, other) =
        (Table::mixed(1_500, 2).dense(SQUARED), Table::mixed(1_000, 3).dense(SQUARED));
    let on = |device: &str| {
        let job = Training::new(&params(&format!("max_depth=3 device={device}")), 0);
        let stepper = job.step_by_step(&data).unwrap();
        let sets = [&data, &other].map(|set| stepper.watch("set", set).unwrap());
        let mut margins = Vec::new();
        let changes = [
            "eta=0.1",
            "max_bin=16",
            "subsample=0.5 sampling_method=gradient_based",
            "subsample=1",
            "tree_method=approx",
            "tree_method=hist",
        ];
        for change in changes {
            stepper.step().unwrap();
            stepper.change_params(&params(change)).unwrap();
            stepper.step().unwrap();
            margins.push(stepper.predict(sets[0], Output::Margin).unwrap());
        }
        stepper.step().unwrap();
        let own = stepper.begin_round().unwrap().mapv(f32::sin);
        stepper.step_with(own.view(), Array2::ones(own.dim()).view()).unwrap();
        for set in [sets[1], sets[0]] {
            stepper.step().unwrap();
            stepper.train_on(set).unwrap();
        }
        stepper.step().unwrap();
        (margins, stepper.model().unwrap().to_bytes().unwrap())
    };
    assert!(on("wgpu") == on("cpu"));
}

#[test]
fn on_a_gpu_a_training_metric_reads_four_bytes_a_row() {
    let _turn = take_turn();
    let data = Table::mixed(50_000, 4).strip(0..4).dense(SQUARED);
    let on = |device: &str| {
        let job = Training::new(&params(&format!("max_depth=2 device={device}")), 4);
        let history = job.validate_on("train", &data).run(&data).unwrap().history;
        history.series().iter().map(|series| series.values.clone()).collect::<Vec<_>>()
    };
    let before = activity();
    assert_eq!(on("wgpu"), on("cpu"));
    assert_eq!(activity().since(&before).bytes_read / (4 * 50_000), 4);
}

#[test]
fn on_a_gpu_extreme_weights_and_labels_give_the_cpus_model_or_its_error() {
    let _turn = take_turn();
    let table = Table::mixed(2_000, 5);
    let weighted = |weights: [f32; 3], scale: f32| {
        let data = table.dense(SQUARED).with_labels(table.signal.iter().map(|y| y * scale));
        data.unwrap().with_weights((0..2_000).map(|row| weights[row % 3])).unwrap()
    };
    let outcome = |pairs: String, data: &Dataset<'_>| {
        trained(&pairs, data, 2).map_err(|error| error.to_string())
    };
    let mut n_models = 0;
    for (weights, scale) in [
        ([1e-6, 1.0, 1e6], 1.0),
        ([1e30, 3e29, 0.0], 1.0),
        ([1e-38, 1e-42, 1e-30], 1e-3),
        ([1.0; 3], 1e15),
        ([1.0, 1.0, 1e13], 1.0),
        ([1.0, 1.0, 1e25], 1.0),
        ([1e30; 3], 1e30),
    ] {
        let data = weighted(weights, scale);
        for own in ["min_child_weight=0 lambda=0", "gradient_precision=narrow max_delta_step=0.1"] {
            let [cpu, gpu] =
                ["cpu", "wgpu"].map(|on| outcome(format!("max_depth=3 {own} device={on}"), &data));
            assert!(cpu == gpu, "{weights:?} {scale} {own}");
            n_models += usize::from(cpu.is_ok());
        }
    }
    assert!((9..14).contains(&n_models), "{n_models}");
}

#[test]
fn on_a_gpu_that_is_lost_at_any_submission_the_model_is_the_same() {
    let _turn = take_turn();
    let data = Table::mixed(600, 6).strip(0..4).dense("multi:softprob");
    let run = |device: &str| {
        let (warnings, take) = Warnings::collected();
        let pairs = format!("objective=multi:softprob max_depth=2 gpu_software=1 device={device}");
        let job = Training::new(&params(&pairs), 2).validate_on("train", &data).warnings(warnings);
        job.run(&data).map(|trained| (trained.model.to_bytes().unwrap(), take()))
    };
    let ((expected, _), mut n_losses) = (run("cpu").unwrap(), 0);
    loop {
        lose_device_at(Some(n_losses));
        let (bytes, warnings) = run("cuda").unwrap();
        assert!(bytes == expected, "lost at {n_losses}");
        if lose_device_at(None) {
            break;
        }
        // Only a loss in reading the last margins goes unnoticed, since the model gives them again.
        if !warnings.is_empty() {
            assert_warned_once(&warnings, &["device=cuda", "CPU"]);
        }
        n_losses += 1;
    }
    assert!(n_losses > 2 * 3 * 5, "{n_losses}");
    lose_device_at(Some(12));
    assert_refused(run("wgpu"), &["device=wgpu", "GPU"]);
}
