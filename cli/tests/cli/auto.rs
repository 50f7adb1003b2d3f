//! `hedgerow train --auto`.

use crate::{Scratch, assert_has};

const JOB: &str = "train penguins.csv --label species";

#[test]
fn it_states_its_score_and_saves_a_model_that_every_command_takes() {
    let scratch = Scratch::new();
    let printed = scratch.succeed(&format!("{JOB} --auto=fast --holdout 0.2 -o m")).stdout;
    assert_has(
        &printed,
        &["out of fold (275 rows", "where a constant has 1.0", "\nchose ", "held out (69 rows)"],
    );
    assert_has(
        &scratch.succeed("inspect m").stdout,
        &["out of fold", "held out", "sets of classes", "rounds of depth"],
    );
    let sets = scratch.succeed("predict m penguins.csv --output class-set").stdout;
    assert!(sets.starts_with("in_set_Adelie,in_set_Chinstrap,in_set_Gentoo\n1,0,0\n"), "{sets}");
    for command in
        ["report m penguins.csv -o r.html", "convert m m.json", "convert m m.onnx", "dump m"]
    {
        scratch.succeed(command);
    }

    scratch.write("job.toml", "auto = \"fast\"\nholdout = 0.2\ntime_limit = \"1h30m\"");
    scratch.succeed(&format!("{JOB} --config job.toml -o again nthread=1"));
    assert!(scratch.read("m") == scratch.read("again"));
}

#[test]
fn folds_follow_a_column() {
    let scratch = Scratch::new();
    let job = "train penguins.csv --label body_mass_g --auto=fast";
    assert_has(
        &scratch.succeed(&format!("{job} --folds-by-group island -o m")).stdout,
        &["3 folds"],
    );
    assert!(!scratch.succeed("inspect m").stdout.contains("island"));
    assert_has(
        &scratch.succeed(&format!("{job} --folds-by-time year")).stdout,
        &["the latest rows"],
    );
    for (flag, problem) in [
        ("--folds-by-time island", "holds text"),
        ("--folds-by-time yaer", "the closest is \"year\""),
        ("--folds-by-group sex", "has no group"),
    ] {
        assert_has(&scratch.run(&format!("{job} {flag}")).stderr, &[problem]);
    }
}

#[test]
fn usage_errors_are_refused() {
    let scratch = Scratch::new();
    for (more, problem) in [
        ("--auto=hard", "fast, good"),
        ("--auto --rounds 5", "cannot be used with"),
        ("--auto --time-limit soon", "such as 90s"),
        ("--time-limit 5m", "--auto"),
    ] {
        let finished = scratch.run(&format!("{JOB} {more}"));
        assert_eq!(finished.status, Some(2), "{more}");
        assert_has(&finished.stderr, &[problem]);
    }
}
