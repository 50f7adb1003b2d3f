//! Replacing the model of a running server.

use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use super::{CSV, JSON, Server};
use crate::process::{signal, wait_for};
use crate::{Scratch, assert_has};

impl Scratch {
    /// Saves a model that predicts `label` for every row of the columns in `header`.
    fn save_constant(&self, path: &str, header: &str, label: usize) {
        self.write("t.csv", format!("{header},y\n1,2,{label}\n2,1,{label}\n"));
        self.succeed(&format!(
            "train t.csv --label y --rounds 1 -o {path} objective=reg:squarederror"
        ));
    }
}

impl Server {
    #[track_caller]
    fn constant(&self) -> f64 {
        self.invoke(CSV, "", "1,2").ok().trim().parse().unwrap()
    }

    /// Sends SIGHUP, and waits until this many reloads have had the `outcome`.
    #[track_caller]
    fn reload(&self, outcome: &str, count: usize) {
        signal("HUP", self.process.0.id());
        self.wait_for_metric(&format!("hedgerow_reloads_total{{outcome=\"{outcome}\"}} {count}"));
    }
}

/// Sets its flag when dropped, so that a test's threads end even if it fails.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::SeqCst);
    }
}

#[test]
fn sighup_swaps_the_model_with_no_failed_request() {
    let scratch = Scratch::new();
    scratch.save_constant("m", "a,b", 0);
    let (server, is_done) = (scratch.serve("m"), AtomicBool::new(false));
    thread::scope(|scope| {
        let _done = SetOnDrop(&is_done);
        // One client is answered on its connection's thread, and the other by the pool.
        for n_rows in [1, 100] {
            let (server, is_done, mut latest) = (&server, &is_done, 0.0);
            scope.spawn(move || {
                while !is_done.load(Ordering::SeqCst) {
                    let rows = super::numbers(&server.invoke(CSV, "", "1,2\n".repeat(n_rows)).ok());
                    assert!(rows == vec![rows[0].clone(); n_rows] && rows[0][0] >= latest);
                    latest = rows[0][0];
                }
            });
        }
        for label in 1..=10 {
            scratch.save_constant("m", "a,b", label);
            assert_eq!(server.constant(), (label - 1) as f64);
            server.reload("success", label);
            assert_eq!(server.constant(), label as f64);
        }
    });
}

#[test]
fn a_model_that_is_damaged_absent_or_for_other_requests_is_not_swapped_in() {
    let scratch = Scratch::new();
    scratch.save_constant("m", "a,b", 7);
    let (server, whole) = (scratch.serve("m"), scratch.read("m"));
    let spoilers: [&dyn Fn(); 5] = [
        &|| scratch.write("m", &whole[..whole.len() / 2]),
        &|| fs::remove_file(scratch.path().join("m")).unwrap(),
        &|| scratch.save_constant("m", "b,a", 8),
        &|| scratch.save_constant("m", "a,c", 8),
        &|| {
            scratch.write("t.csv", "a,b,y\n1,2,p\n2,1,q\n");
            scratch.succeed("train t.csv --label y --rounds 1 -o m");
        },
    ];
    for (idx, spoil) in spoilers.iter().enumerate() {
        spoil();
        server.reload("failure", idx + 1);
        assert_eq!(server.constant(), 7.0);
    }
    scratch.save_constant("m", "a,b", 9);
    server.reload("success", 1);
    assert_eq!(server.constant(), 9.0);
    signal("TERM", server.process.0.id());
    let parts =
        ["old model is still served", "damaged", "other features", "or classes", "reloaded m"];
    assert_has(&server.process.expect(0).stderr, &parts);
}

#[test]
fn a_watched_folder_is_reloaded_when_its_models_change() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path().join("all")).unwrap();
    scratch.save_constant("all/1", "a,b", 2);
    scratch.save_constant("all/1.partial", "a,b", 100);
    let server = scratch.serve("all --watch");
    let wait_for_mean = |mean| wait_for(|| (server.constant() == mean).then_some(()));
    scratch.save_constant("all/2", "a,b", 4);
    wait_for_mean(3.0);
    scratch.write("all/2", "damaged");
    server.wait_for_metric("hedgerow_reloads_total{outcome=\"failure\"} 1");
    assert_eq!(server.constant(), 3.0);
    scratch.save_constant("all/2", "a,b", 8);
    wait_for_mean(5.0);
    assert_eq!(server.invoke(CSV, JSON, "1,2").ok(), r#"{"predictions": [{"score": 5.0}]}"#);
}
