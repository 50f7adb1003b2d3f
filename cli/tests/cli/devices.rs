//! `hedgerow devices`, and training on one.

use crate::{Scratch, assert_has};

#[test]
fn on_a_gpu_that_is_listed_training_gives_the_same_file() {
    let scratch = Scratch::with_model();
    assert_has(&scratch.succeed("devices").stdout, &["\ncpu ", "\nwgpu:0 "]);
    scratch.succeed("train penguins.csv --label species --rounds 5 -o g.hedgerow device=wgpu:0");
    assert!(scratch.read("g.hedgerow") == scratch.read("m.hedgerow"));
}

#[test]
fn on_a_gpu_a_profile_has_each_trees_traffic() {
    let scratch = Scratch::new();
    scratch.succeed("train penguins.csv --label species --rounds 2 --profile p.json device=wgpu:0");
    let profile: serde_json::Value = serde_json::from_slice(&scratch.read("p.json")).unwrap();
    let trees = profile["trees"].as_array().unwrap();
    assert_eq!(trees.len(), 6);
    for count in ["bytes_up", "bytes_down", "waits", "dispatches", "rows_summed"] {
        assert!(trees.iter().all(|tree| tree[count].as_u64() > Some(0)), "{profile}");
    }
}

#[test]
fn with_no_driver_only_the_cpu_is_listed() {
    let output = Scratch::new().command("devices").env("WGPU_BACKEND", "none").output().unwrap();
    assert!(output.status.success());
    assert_eq!(String::from_utf8_lossy(&output.stdout).lines().count(), 2);
    assert_has(&String::from_utf8_lossy(&output.stderr), &["no GPU"]);
}

#[test]
fn on_a_gpu_that_cuda_visible_devices_hides_only_wgpu_trains() {
    let scratch = Scratch::new();
    for (device, is_warned) in [("cuda gpu_software=1", true), ("wgpu", false)] {
        let mut command = scratch
            .command(&format!("train penguins.csv --label species --rounds 1 device={device}"));
        let output = command.env("CUDA_VISIBLE_DEVICES", "").output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() && stderr.contains("CUDA_VISIBLE_DEVICES") == is_warned,
            "{stderr}"
        );
    }
}
