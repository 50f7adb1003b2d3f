//! A GPU that is absent, too small or lost never changes a model.

use std::process::Command;

use hedgerow::gpu::{activity, close_devices};
use hedgerow::{Dataset, Result};

use super::{take_turn, trained};
use crate::support::{Table, assert_refused, assert_warned_once};

fn data() -> Dataset<'static> {
    Table::mostly_missing(2_000, 1).dense("reg:squarederror")
}

#[test]
fn a_device_is_named_by_a_backend_and_a_number() {
    assert_refused(trained("device=cdua", &data(), 1), &["device", "closest is \"cuda\""]);
    assert_refused(trained("device=cuda:first", &data(), 1), &["cuda:first", "gpu:0"]);
    assert_refused(trained("device=wgpu:99", &data(), 1), &["wgpu:99", "GPU"]);
    let (expected, _) = trained("", &data(), 2).unwrap();
    let (bytes, warnings) = trained("device=cuda:99", &data(), 2).unwrap();
    assert!(bytes == expected);
    assert_warned_once(&warnings, &["device=cuda:99", "CPU"]);
    for device in ["auto", "sycl:cpu"] {
        assert!(
            trained(&format!("device={device}"), &data(), 2).unwrap() == (expected.clone(), vec![])
        );
    }
}

/// Adapters are listed once for each process, so this runs itself in one that is offered none.
#[test]
fn a_machine_with_no_driver_still_trains() {
    const APIS: &str = "WGPU_BACKEND";
    if std::env::var_os(APIS).is_none_or(|apis| apis != "none") {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "gpu::faults::a_machine_with_no_driver_still_trains"]);
        let stdout = String::from_utf8(child.env(APIS, "none").output().unwrap().stdout).unwrap();
        return assert!(stdout.contains("1 passed"), "{stdout}");
    }
    assert_refused(trained("device=wgpu", &data(), 1), &["no GPU", "driver"]);
    let (bytes, warnings) = trained("device=gpu", &data(), 2).unwrap();
    assert!(bytes == trained("", &data(), 2).unwrap().0);
    assert_warned_once(&warnings, &["no GPU", "CPU"]);
}

#[test]
fn a_linear_model_says_which_updater_would_use_the_gpu() {
    let (expected, _) = trained("booster=gblinear", &data(), 2).unwrap();
    let (bytes, warnings) = trained("booster=gblinear device=cuda", &data(), 2).unwrap();
    assert!(bytes == expected);
    assert_warned_once(&warnings, &["device: unused", "updater=gpu_coord_descent"]);
}

#[test]
fn on_a_gpu_too_little_memory_is_a_warning_or_under_wgpu_an_error() {
    let _turn = take_turn();
    for limit in ["gpu_memory=1kB", "gpu_page_size=8"] {
        assert_refused(
            trained(&format!("device=wgpu {limit}"), &data(), 2),
            &["device=wgpu", "GPU"],
        );
        let (bytes, warnings) =
            trained(&format!("device=gpu gpu_software=1 {limit}"), &data(), 2).unwrap();
        assert!(bytes == trained("", &data(), 2).unwrap().0);
        assert_warned_once(&warnings, &["device=gpu", "CPU"]);
    }
}

/// Trains while another thread destroys the device, once it has made so many submissions.
fn losing_the_device_after(n_submissions: u64, pairs: &str) -> Result<(Vec<u8>, Vec<String>)> {
    let start = activity().n_submissions;
    std::thread::scope(|scope| {
        let job = scope.spawn(|| trained(pairs, &data(), 40));
        while activity().n_submissions < start + n_submissions && !job.is_finished() {
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
        close_devices();
        job.join().unwrap()
    })
}

#[test]
fn on_a_gpu_that_is_lost_the_cpu_finishes_or_under_wgpu_the_job_stops() {
    let _turn = take_turn();
    let (expected, _) = trained("max_depth=4", &data(), 40).unwrap();
    for n_submissions in [1, 4, 8] {
        let (bytes, warnings) =
            losing_the_device_after(n_submissions, "max_depth=4 device=cuda gpu_software=1")
                .unwrap();
        assert!(bytes == expected, "lost after {n_submissions}");
        assert_warned_once(&warnings, &["device=cuda", "GPU", "CPU"]);
    }
    assert_refused(losing_the_device_after(3, "device=wgpu"), &["device=wgpu", "GPU"]);
    let linear = "booster=gblinear updater=gpu_coord_descent gpu_software=1";
    assert_warned_once(&losing_the_device_after(3, linear).unwrap().1, &["device=gpu", "CPU"]);
    // The next job opens it again.
    assert!(
        trained("max_depth=4 device=wgpu", &data(), 2).unwrap()
            == trained("max_depth=4", &data(), 2).unwrap()
    );
}
