//! The two floating-point paths are close to the CPU's exact ones.

use hedgerow::gpu::activity;
use hedgerow::ndarray::{Array2, ArrayView2};
use hedgerow::plugin::math::MinMax;
use hedgerow::{Dataset, Output, Warnings};
use hedgerow_core::params::ParamReader;
use hedgerow_core::{Context, plugin};

use super::{take_turn, trained};
use crate::support::{Table, assert_refused, column, params, predict, to_csr, train};

const OPEN: f32 = f32::INFINITY;
const LINEAR: &str = "booster=gblinear lambda=0.01 alpha=0.001";

#[test]
fn on_a_gpu_coordinate_descent_is_close_to_the_cpus() {
    let _turn = take_turn();
    let table = Table::mixed(9_000, 1);
    let weights = || (0..9_000).map(|row| (row % 5) as f32);
    let classes = || table.signal.iter().map(|signal| signal.round().clamp(-1.0, 1.0) + 1.0);
    let dense = Dataset::new(&table.features).unwrap().with_labels(&table.signal).unwrap();
    let sparse = Dataset::new(to_csr(&table.features)).unwrap().with_labels(classes()).unwrap();
    for (data, pairs, on_gpu) in [
        (&dense.clone().with_weights(weights()).unwrap(), "", ""),
        (&dense, "feature_selector=greedy top_k=4", "gpu_page_size=200kB"),
        (&dense, "feature_selector=thrifty top_k=9", ""),
        (&sparse, "objective=multi:softprob feature_selector=shuffle", ""),
    ] {
        let margins = |own: &str| {
            predict(&train(&format!("{LINEAR} {pairs} {own}"), data, 4), data, Output::Margin)
        };
        let before = activity();
        let ours = margins(&format!("updater=gpu_coord_descent device=wgpu {on_gpu}"));
        assert!(activity().since(&before).n_submissions >= 4 * 5);
        let largest =
            (ours - margins("updater=coord_descent")).fold(0f32, |most, x| most.larger(x.abs()));
        println!("{pairs}: margins differ by {largest:e}");
        assert!(largest < 1e-5, "{pairs}: {largest}");
    }
}

#[test]
fn on_a_gpu_a_linear_model_refuses_an_infinite_value() {
    let _turn = take_turn();
    let data = Dataset::new(column([1.0, OPEN])).unwrap().with_labels([0, 1]).unwrap();
    let pairs = "booster=gblinear updater=gpu_coord_descent device=wgpu";
    assert_refused(trained(pairs, &data, 1), &["infinite"]);
}

#[test]
fn on_the_cpu_gpu_coord_descent_is_coord_descent() {
    let data = Table::mostly_missing(500, 2).sparse("reg:squarederror");
    let bytes = |own| trained(&format!("{LINEAR} {own}"), &data, 3).unwrap();
    assert!(bytes("updater=gpu_coord_descent device=cpu") == bytes("updater=coord_descent"));
}

/// A metric's value on the CPU, and then on the GPU.
fn scores(metric: &str, pairs: &str, margins: ArrayView2<'_, f32>, data: &Dataset<'_>) -> [f64; 2] {
    ["cpu", "wgpu"].map(|device| {
        let reader =
            ParamReader::new(params(pairs).set("metric_device", device), Warnings::default());
        let before = activity();
        let metric = plugin::metric(metric, &reader).unwrap();
        let value = metric.evaluate(margins, data.targets(), &Context::default()).unwrap();
        assert_eq!(activity().since(&before).n_submissions > 0, device == "wgpu");
        value
    })
}

#[test]
fn on_a_gpu_each_rows_survival_loss_is_close_to_the_cpus() {
    let _turn = take_turn();
    let bounds =
        [[2.0, 2.0], [3.0, OPEN], [0.0, 4.0], [1.0, 5.0], [2.0, 2.05], [2.0, 2.001], [0.0, OPEN]];
    let mut largest = 0f64;
    for distribution in ["normal", "logistic", "extreme"] {
        for scale in [0.3, 1.5] {
            let pairs =
                format!("aft_loss_distribution={distribution} aft_loss_distribution_scale={scale}");
            for [lower, upper] in bounds {
                let data = Dataset::new(column([0.0]))
                    .unwrap()
                    .with_time_bounds([lower], [upper])
                    .unwrap();
                for margin in [-1e30, -40.0, -4.0, -0.5, 0.7, 1.2, 3.0, 9.0, 40.0, 1e30] {
                    let [cpu, gpu] = scores("aft-nloglik", &pairs, column([margin]).view(), &data);
                    let difference = (cpu - gpu).abs() / cpu.abs().larger(1.0);
                    assert!(
                        difference < 1e-4,
                        "{pairs}, [{lower}, {upper}] at {margin}: {gpu}, not {cpu}"
                    );
                    largest = largest.larger(difference);
                }
            }
        }
    }
    println!("a row's loss differs by at most {largest:e}");
}

#[test]
fn on_a_gpu_survival_metrics_of_many_rows_are_close_to_the_cpus() {
    let _turn = take_turn();
    let signal = Table::mixed(10_001, 3).signal;
    let ends = |factors: [f32; 4]| {
        signal.iter().zip(factors.into_iter().cycle()).map(|(x, factor)| x.exp() * factor)
    };
    let data = Dataset::new(Array2::<f32>::zeros((signal.len(), 1))).unwrap();
    let data =
        data.with_time_bounds(ends([1.0, 0.7, 0.0, 0.8]), ends([1.0, OPEN, 1.5, 1.3])).unwrap();
    let data = data.with_weights((0..signal.len()).map(|row| (row % 3) as f32)).unwrap();
    let margins = column(signal.iter().map(|x| 0.8 * x));
    for metric in ["aft-nloglik", "interval-regression-accuracy"] {
        for paging in ["", "gpu_page_size=90kB"] {
            let [cpu, gpu] = scores(metric, paging, margins.view(), &data);
            println!("{metric}: {:e}", (gpu / cpu - 1.0).abs());
            assert!(cpu > 0.1 && (gpu / cpu - 1.0).abs() < 1e-5, "{metric}: {gpu}, not {cpu}");
        }
    }
}
