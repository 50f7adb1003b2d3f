//! Tables as people write them.

use crate::{Finished, Scratch, assert_has};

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

/// What a model of the column `y` of `table` predicts for `rows`, and what the commands warned of.
fn predicted(scratch: &Scratch, table: &str, rows: &str) -> (Vec<f32>, String) {
    scratch.write("train.csv", table);
    scratch.write("rows.csv", rows);
    let params = "objective=reg:squarederror eta=1 lambda=0";
    let trained = scratch.succeed(&format!("train train.csv --label y --rounds 1 -o m {params}"));
    let Finished { stdout, stderr, .. } = scratch.succeed("predict m rows.csv");
    (stdout.lines().skip(1).map(|line| line.parse().unwrap()).collect(), trained.stderr + &stderr)
}

#[test]
fn penguins_as_a_spreadsheet_saves_them_give_the_same_predictions() {
    let scratch = Scratch::with_model();
    scratch.rewrite_penguins("rows.csv", |fields| {
        let field = |field: &&str| match field.parse::<u32>() {
            Ok(whole @ 1000..) => format!("{}.{:03}", whole / 1000, whole % 1000),
            _ => field.replace('.', ",").replace("bill_", "BILL_"),
        };
        fields.iter().map(field).collect::<Vec<_>>().join(" ; ") + ";\r"
    });
    scratch.write(
        "saved.csv",
        [&b"Penguins, 2007 to 2009\r\n;;\r\n"[..], &scratch.read("rows.csv")].concat(),
    );
    scratch.succeed("train saved.csv --label SPECIES --rounds 5 -o saved.hedgerow");
    let clean = scratch.succeed("predict m.hedgerow penguins.csv").stdout;
    for job in ["m.hedgerow saved.csv", "saved.hedgerow saved.csv", "saved.hedgerow penguins.csv"] {
        assert!(scratch.succeed(&format!("predict {job}")).stdout == clean, "{job}");
    }
}

#[test]
fn flags_resolve_ambiguous_formats_and_the_model_remembers_them() {
    let scratch = Scratch::new();
    scratch.write("clean.csv", "a,b,y\n1234,1970-02-01,1\n5,1970-01-02,2\n,1970-03-03,4\n");
    scratch.write("rows.csv", "a;b;y\n1.234;01/02/1970;1\n5;02/01/1970;2\n-9;03/03/1970;4\n");
    scratch.write("odd.csv", [&b"a;b;y\n"[..], &scratch.read("rows.csv")].concat());
    assert_has(&scratch.run("train rows.csv --label y").stderr, &["line 2", "--decimal"]);
    let flags = "--skip-rows 1 --delimiter semicolon --decimal comma --date-order dmy --missing -9";
    scratch.succeed(&format!("train odd.csv --label y --rounds 3 -o odd {flags}"));
    scratch.succeed("train clean.csv --label y --rounds 3 -o clean");
    let output = |call| scratch.succeed(call).stdout;
    assert_eq!(output("dump odd"), output("dump clean"));
    assert_eq!(output("predict odd rows.csv"), output("predict clean clean.csv"));
    assert_eq!(scratch.run("train rows.csv --label y --date-order ydm").status, Some(2));
}

#[test]
fn infinities_are_learned_and_lost_precision_is_named() {
    let scratch = Scratch::new();
    let table = "x,y\ninf,2\n-inf,0\n0,1\n";
    assert_eq!(predicted(&scratch, table, table).0, [2.0, 0.0, 1.0]);
    let table = "x,y\n20180131,0\n20180132,1\n";
    assert_eq!(predicted(&scratch, table, table).0, [0.0, 1.0]);
    assert_has(&scratch.run("train train.csv --label y -o m.json").stderr, &["--float32"]);
    scratch.succeed("train train.csv --label y -o m.json --float32");
    for (low, high) in [("1.00000001", "1.00000002"), ("1e-49", "3e-49"), ("1e39", "2e39")] {
        let table = format!("x,y\n{low},0\n{high},1\n");
        assert_has(&predicted(&scratch, &table, &table).1, &["column \"x\"", "32-bit"]);
    }
}

#[test]
fn odd_names_any_order_and_unseen_categories() {
    let scratch = Scratch::new();
    let table = "a[0],\"width, cm\",x<1,größe,\"\"\"q\"\"\",y\n0,0,0,0,a,0\n0,0,0,0,b,2\n";
    let rows =
        "\"\"\"q\"\"\",extra,größe,x<1,\"width, cm\",a[0]\na,7,0,0,0,0\nc,7,0,0,0,0\n,7,0,0,0,0\n";
    let (values, warnings) = predicted(&scratch, table, rows);
    assert_eq!((values[0], values[1]), (0.0, values[2]));
    assert_has(&warnings, &["\"c\"", "missing"]);
    assert_has(&scratch.succeed("inspect m").stdout, &["width, cm", "größe", "a[0]", "x<1"]);
}
