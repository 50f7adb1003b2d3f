//! Tables as people write them.

use crate::{Scratch, assert_has};

#[test]
fn survival_columns_are_named_once() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "days,age,status\n5,70,dead\n90,30,alive\n20,60,dead\n");
    let train = "train t.csv --time days --event status --rounds 2 -o m --valid t.csv";
    assert_has(&scratch.run(train).stderr, &["line 2", "\"dead\"", "--event-value"]);
    let finished = scratch.succeed(&format!("{train} --event-value dead"));
    assert_has(&finished.stderr, &["1 feature", "survival:aft"]);
    assert_has(&scratch.succeed("evaluate m t.csv").stdout, &["aft-nloglik"]);
    assert_eq!(scratch.succeed("predict m t.csv").stdout.lines().count(), 4);
    assert_eq!(scratch.run("train t.csv --time days").status, Some(2));
    assert_eq!(scratch.run(&format!("{train} --label age")).status, Some(2));
}
