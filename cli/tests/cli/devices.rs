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
fn with_no_driver_only_the_cpu_is_listed() {
    let output = Scratch::new().command("devices").env("WGPU_BACKEND", "none").output().unwrap();
    assert!(output.status.success());
    assert_eq!(String::from_utf8_lossy(&output.stdout).lines().count(), 2);
    assert_has(&String::from_utf8_lossy(&output.stderr), &["no GPU"]);
}
