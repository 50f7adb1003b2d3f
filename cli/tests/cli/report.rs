//! `hedgerow report`.

use hedgerow::Model;
use hedgerow::plugin::RandomKey;

use crate::{Scratch, assert_has};

fn page(scratch: &Scratch) -> String {
    String::from_utf8(scratch.read("r.html")).unwrap()
}

#[test]
fn the_page_grows_with_what_is_given_and_names_no_file() {
    let scratch = Scratch::with_model();
    scratch.succeed("report m.hedgerow nthread=1 -o r.html --title <b>&");
    assert_has(&page(&scratch), &["<h1>&lt;b&gt;&amp;</h1>", "Total gain", "from the model alone"]);

    scratch.succeed("report m.hedgerow penguins.csv nthread=1 -o r.html");
    let full = page(&scratch);
    assert_has(&full, &["A model of species", "mlogloss by round", "Gentoo: area", "Dependence"]);
    assert!(!full.contains("penguins.csv") && !full.contains("://") && !full.contains("<script"));

    scratch.rewrite_penguins("new.csv", |fields| fields[1..].join(","));
    let finished = scratch.succeed("report m.hedgerow new.csv -o r.html");
    assert_has(&finished.stderr, &["no scores", "\"species\""]);
    let unlabelled = page(&scratch);
    assert_has(&unlabelled, &["has no labels", "Dependence"]);
    scratch.succeed("report m.hedgerow penguins.csv --no-labels -o r.html");
    assert!(page(&scratch) == unlabelled);
}

#[test]
fn a_training_log_and_another_librarys_file_are_read() {
    let scratch = Scratch::new();
    scratch.succeed(
        "train penguins.csv --label year --rounds 3 --valid penguins.csv --log log -o m.json",
    );
    scratch.succeed("report m.json penguins.csv --label year --log log -o r.html");
    assert_has(&page(&scratch), &["penguins.csv: ", "this data: ", "Residuals", "The first tree"]);
}

#[test]
fn a_log_may_have_nulls_and_be_truncated() {
    let scratch = Scratch::with_model();
    let line = |round: usize, value: &str| {
        format!(r#"{{"round":{round},"seconds":0.1,"metrics":{{"v<1>":{{"mlogloss":{value}}}}}}}"#)
            + "\n"
    };
    let whole = [line(0, "0.5"), line(1, "null"), line(2, "0.25")].concat();
    let last = line(3, "0.125");
    for n_bytes in [0, 4, 20, last.len() - 7] {
        scratch.write("log", whole.clone() + &last[..n_bytes]);
        scratch.succeed("report m.hedgerow --log log -o r.html");
        assert_has(&page(&scratch), &["v&lt;1&gt;: 0.2500 at round 2"]);
    }
}

#[test]
fn a_usage_error_or_bad_file_leaves_the_old_page() {
    let scratch = Scratch::with_model();
    scratch.write("r.html", "old");
    scratch.write("other.csv", "species,x\nAdelie,1\n");
    let cases = [
        ("penguins.csv -o ./penguins.csv", 2, "would overwrite the input"),
        ("--log r.html -o r.html", 2, "would overwrite the input"),
        ("--ignore sex -o r.html", 2, "<DATA>"),
        ("-o other.csv", 2, "use .html"),
        ("--log penguins.csv -o r.html", 1, "penguins.csv: line 1: expected what train --log"),
        ("penguins.csv --label kind -o r.html", 1, "no column \"kind\""),
        ("other.csv -o r.html", 1, "no column \"island\""),
        ("-o absent/r.html", 1, "absent/r.html"),
    ];
    for (arguments, status, message) in cases {
        let finished = scratch.run(&format!("report m.hedgerow {arguments}"));
        assert_eq!(finished.status, Some(status), "{arguments}: {}", finished.stderr);
        assert_has(&finished.stderr, &[message]);
    }
    assert_eq!(page(&scratch), "old");
}

/// A table whose label is mostly noise, so that any model of it soon overfits.
fn write_noisy_table(scratch: &Scratch, name: &str, rows: std::ops::Range<u64>) {
    let line = |row: u64| {
        let [a, b, noise] = [1, 2, 3].map(|key| RandomKey::new(key).bits(row) % 1000);
        format!("{a},{b},{}\n", if a + 4 * noise > 2500 { "yes" } else { "no" })
    };
    scratch.write(name, "a,b,churned\n".to_owned() + &rows.map(line).collect::<String>());
}

#[test]
fn the_page_leads_with_held_out_scores_and_marks_the_training_table() {
    let scratch = Scratch::new();
    write_noisy_table(&scratch, "t.csv", 0..500);
    write_noisy_table(&scratch, "new.csv", 500..1000);
    scratch.succeed("train t.csv --label churned --holdout 0.2 -o m.hedgerow");
    let model = Model::from_bytes(&scratch.read("m.hedgerow")).unwrap();
    let [set] = &model.held_out_scores().unwrap().sets[..] else { panic!("expected one set") };
    assert_eq!((&*set.name, set.n_rows, set.curves[0].1.len()), ("held out", 100, 100));
    assert_eq!(set.scores[0], ("logloss".to_owned(), set.curves[0].1[99]));
    assert!(set.scores[1].0 == "error" && set.scores[1].1 > 0.3, "{:?}", set.scores);
    assert_has(&scratch.succeed("inspect m.hedgerow").stdout, &["100 rows: logloss"]);

    scratch.succeed("report m.hedgerow t.csv -o r.html");
    let own = page(&scratch);
    let held_out = own.find("not trained on: held out, 100 rows").unwrap();
    assert!(held_out < own.find("On the training table").unwrap());
    assert_has(&own, &["the later rounds overfit", "training table: ", "held out: "]);
    assert!(!own.contains("more rounds"));

    scratch.succeed("report m.hedgerow new.csv -o r.html");
    assert_has(&page(&scratch), &["held out, 100 rows", "On this data"]);
    assert!(!page(&scratch).contains("training table"));
}

#[test]
fn held_out_scores_name_no_file_and_last_only_as_long_as_the_rounds() {
    let scratch = Scratch::new();
    write_noisy_table(&scratch, "t.csv", 0..500);
    write_noisy_table(&scratch, "v.csv", 500..700);
    let names_after = |command: &str| {
        scratch.succeed(&format!("{command} t.csv --label churned --rounds 2 -o m.hedgerow"));
        let model = Model::from_bytes(&scratch.read("m.hedgerow")).unwrap();
        assert!(model.slice(0..1, 1).unwrap().held_out_scores().is_none());
        let sets = model.held_out_scores().into_iter().flat_map(|kept| &kept.sets);
        sets.map(|set| set.name.clone()).collect::<Vec<_>>()
    };
    assert_eq!(names_after("cv --valid v.csv"), ["cross-validation", "validation 1"]);
    assert_eq!(names_after("train --valid t.csv --valid v.csv"), ["validation 2"]);
    scratch.write("first.hedgerow", scratch.read("m.hedgerow"));
    assert!(names_after("train --from first.hedgerow").is_empty());
}
