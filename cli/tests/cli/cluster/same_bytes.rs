//! Any number of workers write and print what one process does.

use super::JOB;
use crate::{Scratch, assert_has};

#[test]
fn an_uneven_row_split_gives_the_single_process_model_and_scores() {
    let scratch = Scratch::new();
    let options = format!("{JOB} --rounds 4 --holdout 0.2");
    let alone =
        scratch.succeed(&format!("train penguins.csv --valid penguins.csv {options} -o one"));
    for n_workers in [1, 2, 3, 5] {
        scratch.split_rows(n_workers);
        let job =
            format!("train part-{{rank}}.csv --valid part-{{rank}}.csv {options} -o m{n_workers}");
        let all = scratch.run_workers(&vec![job; n_workers], 0);
        assert!(
            scratch.read(&format!("m{n_workers}")) == scratch.read("one"),
            "{n_workers} workers"
        );
        assert_eq!(all[0].stdout, alone.stdout.replace("penguins.csv", "part-{rank}.csv"));
        assert_has(&all[0].stderr, &["read 344 rows and 7 features, 2 of them categorical"]);
        if n_workers > 1 {
            assert_has(&all[0].stderr, &[&format!("; {n_workers} workers, this one sending ")]);
        }
        all[1..].iter().for_each(|other| assert_eq!([&other.stdout, &other.stderr], ["", ""]));
    }
}

#[test]
fn an_uneven_column_split_gives_the_single_process_model_and_scores() {
    let scratch = Scratch::with_model();
    for (n_workers, more) in
        [(1, ""), (2, "--holdout 0.2"), (3, "--from m.hedgerow"), (5, "updater=distcol")]
    {
        scratch.split_columns(n_workers);
        let job = |data| format!("train {data} --valid {data} {JOB} --rounds 3 dsplit=col {more}");
        let alone = scratch.succeed(&(job("penguins.csv") + " -o one"));
        let all = scratch.run_workers(&vec![job("strip-{rank}.csv") + " -o m"; n_workers], 0);
        assert!(scratch.read("m") == scratch.read("one"), "{n_workers} workers");
        assert_eq!(all[0].stdout, alone.stdout.replace("penguins.csv", "strip-{rank}.csv"));
        assert_has(&all[0].stderr, &["read 344 rows and 7 features"]);
    }
}

#[test]
fn only_worker_0_writes_the_model_and_the_log() {
    let scratch = Scratch::new();
    scratch.split_rows(2);
    let job = |data: &str, more: &str| format!("train {data} {JOB} --rounds 3 {more}");
    scratch.succeed(&job("penguins.csv", "-o one.json"));
    let jobs = [job("part-0.csv", "-o m.json --log log"), job("part-1.csv", "-o no/m --log other")];
    scratch.run_workers(&jobs, 0);
    assert!(scratch.read("m.json") == scratch.read("one.json"));
    assert_eq!(scratch.n_logged(), 3);
    assert!(!scratch.path().join("other").exists());
}

#[test]
fn a_model_is_continued_and_a_linear_one_trained() {
    let scratch = Scratch::with_model();
    scratch.split_rows(3);
    for options in [
        "--label species --from m.hedgerow",
        "--label year --ignore species --ignore island --ignore sex booster=gblinear",
    ] {
        scratch.succeed(&format!("train penguins.csv {options} --rounds 2 -o one"));
        scratch
            .run_workers(&vec![format!("train part-{{rank}}.csv {options} --rounds 2 -o m"); 3], 0);
        assert!(scratch.read("m") == scratch.read("one"), "{options}");
    }
}

#[test]
fn cross_validation_gives_each_worker_the_predictions_of_its_own_rows() {
    let scratch = Scratch::new();
    scratch.split_rows(3);
    let job = |data: &str, name: &str| {
        format!("cv {data} {JOB} --folds 3 --rounds 2 --predictions {name}.csv -o {name}")
    };
    let alone = scratch.succeed(&job("penguins.csv", "one"));
    let jobs = [0, 1, 2].map(|rank| job("part-{rank}.csv", &format!("m{rank}")));
    assert_eq!(scratch.run_workers(&jobs, 0)[0].stdout, alone.stdout);
    assert!(scratch.read("m0") == scratch.read("one"));
    let rows = |name: &str| {
        String::from_utf8(scratch.read(name)).unwrap().split_once('\n').unwrap().1.to_owned()
    };
    assert_eq!(["m0.csv", "m1.csv", "m2.csv"].map(rows).concat(), rows("one.csv"));

    for refused in scratch.run_workers(&vec![job("part-{rank}.csv", "same"); 2], 2) {
        assert_has(&refused.stderr, &["same.csv; put {rank} in its name"]);
    }
}
