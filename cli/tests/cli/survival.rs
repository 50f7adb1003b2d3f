//! Survival from the command line.

use serde_json::{Map, Value};

use crate::{Scratch, assert_has};

/// Writes 120 rows in which a higher dose means a longer life, with times in this `unit`.
fn write_trial(scratch: &Scratch, name: &str, unit: usize) {
    let line = |row: usize| {
        let (time, event) =
            (unit * (1 + row % 10 * 3 + row % 7), i64::from(!row.is_multiple_of(3)));
        format!("{},{time},{event},{}\n", row % 10, time as i64 * (2 * event - 1))
    };
    scratch.write(
        name,
        "dose,days,died,signed\n".to_owned() + &(0..120).map(line).collect::<String>(),
    );
}

fn train(scratch: &Scratch, data: &str, more: &str) {
    let columns = "--time days --event died --ignore signed";
    scratch.succeed(&format!("train {data} {columns} --rounds 5 -o m.hedgerow {more}"));
}

fn scores(scratch: &Scratch, arguments: &str) -> Map<String, Value> {
    serde_json::from_str(&scratch.succeed(&format!("evaluate {arguments} --json")).stdout).unwrap()
}

#[test]
fn times_and_events_go_in_and_curves_medians_and_scores_come_out() {
    let scratch = Scratch::new();
    write_trial(&scratch, "t.csv", 1);
    for (objective, loss) in [("survival:cox", "cox-nloglik"), ("survival:aft", "aft-nloglik")] {
        train(&scratch, "t.csv", &format!("objective={objective}"));
        let predict = |flags| scratch.succeed(&format!("predict m.hedgerow t.csv {flags}")).stdout;
        let curves = predict("--output survival --times 0,7.5");
        assert!(curves.starts_with("survival_0,survival_7.5\n1,0."), "{curves}");
        assert_eq!(curves, predict("--times 0,7.5"));
        let medians = predict("--output median");
        let medians: Vec<_> = medians.lines().collect();
        assert_eq!(medians[0], "median_time");
        assert!(medians[1].parse::<f32>().unwrap() < medians[9].parse().unwrap());

        let usual = scores(&scratch, "m.hedgerow t.csv");
        assert_eq!(usual.len(), 3);
        assert!(usual[loss].is_f64() && usual["c-index"].as_f64().unwrap() > 0.8);
        assert!(usual["integrated-brier"].as_f64().unwrap() < 0.2);
        assert_eq!(scores(&scratch, "m.hedgerow t.csv --label signed"), usual);
        let [chosen, named] =
            ["--times 9 --metric integrated-brier", "--metric integrated-brier@9"]
                .map(|flags| scores(&scratch, &format!("m.hedgerow t.csv {flags}")));
        assert_eq!(chosen["integrated-brier"], named["integrated-brier@9"]);
    }
    for flags in ["--output survival", "--output median --times 3", "--times=-1", "--times x"] {
        let finished = scratch.run(&format!("predict m.hedgerow t.csv {flags}"));
        assert_eq!((finished.status, finished.stdout.as_str()), (Some(2), ""), "{flags}");
        assert_has(&finished.stderr, &["times"]);
    }
}

#[test]
fn a_cox_model_from_xgboost_is_told_how_to_get_a_baseline() {
    let scratch = Scratch::new();
    write_trial(&scratch, "t.csv", 1);
    train(&scratch, "t.csv", "objective=survival:cox");
    assert_has(&scratch.succeed("inspect m.hedgerow").stdout, &["baseline hazard", "steps"]);
    scratch.succeed("convert m.hedgerow x.json");
    assert_has(&scratch.run("predict x.json t.csv --times 9").stderr, &["--rounds 0"]);
    let finished = scratch.succeed("evaluate x.json t.csv --time days --event died");
    assert_has(&finished.stdout, &["cox-nloglik", "c-index"]);
    assert_has(&finished.stderr, &["integrated-brier is left out"]);

    scratch.succeed("train t.csv --time days --event died --from x.json --rounds 0 -o x.hedgerow");
    let medians = |model| scratch.succeed(&format!("predict {model} t.csv --output median")).stdout;
    assert_eq!(medians("x.hedgerow"), medians("m.hedgerow"));
}

#[test]
fn the_unit_of_time_changes_neither_the_ranking_nor_the_curves() {
    let scratch = Scratch::new();
    for distribution in ["normal", "logistic", "extreme"] {
        let [days, seconds] = [1, 86_400].map(|unit| {
            write_trial(&scratch, "t.csv", unit);
            train(&scratch, "t.csv", &format!("aft_loss_distribution={distribution}"));
            scores(&scratch, &format!("m.hedgerow t.csv --times {},{}", 5 * unit, 20 * unit))
        });
        assert_eq!(days["c-index"], seconds["c-index"]);
        let [days, seconds] = [days, seconds].map(|all| all["integrated-brier"].as_f64().unwrap());
        assert!((days - seconds).abs() < 1e-5, "{distribution}: {days}, {seconds}");
    }
}

#[test]
fn every_kind_of_bound_is_read_and_an_impossible_one_is_refused_by_line() {
    let scratch = Scratch::new();
    let table = "x,from,to\n1,2,2\n2,3,inf\n3,0,4\n4,4,5\n5,0,inf\n";
    let train = "train t.csv --lower from --upper to --rounds 3 -o m.hedgerow";
    scratch.write("t.csv", table);
    scratch.succeed(train);
    let finished = scratch.succeed("evaluate m.hedgerow t.csv");
    assert_has(&finished.stderr, &["integrated-brier is left out", "line 4"]);
    assert!(scores(&scratch, "m.hedgerow t.csv")["aft-nloglik"].as_f64().unwrap() > 0.0);
    assert_has(&scratch.run(&format!("{train} objective=survival:cox")).stderr, &["line 4", "AFT"]);
    scratch.write("open.csv", "x,from,to\n5,0,inf\n");
    assert_eq!(scores(&scratch, "m.hedgerow open.csv")["aft-nloglik"], 0.0);
    for row in ["6,0,0", "6,5,1"] {
        scratch.write("t.csv", format!("{table}{row}\n"));
        let finished = scratch.run(train);
        assert_eq!(finished.status, Some(1));
        assert_has(&finished.stderr, &["t.csv", "line 7"]);
    }
}
