//! `--config`, completions and help.

use crate::{Scratch, assert_has};

const CONFIG: &str = r#"
data = "penguins.csv"
label = "year"
ignore = ["island", "sex"]
rounds = 4
folds = 2
no_header = false
model = "from-config"
max_depth = 2

[params]
learning_rate = 0.5
objective = "reg:quantileerror"
quantile_alpha = [0.1, 0.9]
interaction_constraints = [[0, 1], [2, 3]]
"#;

#[test]
fn a_config_file_stands_for_arguments_and_the_command_line_overrides_it() {
    let scratch = Scratch::new();
    scratch.write("job.toml", format!("\u{feff}{}", CONFIG.replace('\n', "\r\n")));
    let common = "max_depth=2 objective=reg:quantileerror quantile_alpha=[0.1,0.9] \
                  interaction_constraints=[[0,1],[2,3]] --label year -o m";
    for (overrides, in_full) in [
        ("", "penguins.csv --ignore island --ignore sex --rounds 4 eta=0.5"),
        (
            "./penguins.csv --ignore sex --rounds 3 eta=0.9",
            "penguins.csv --ignore sex --rounds 3 eta=0.9",
        ),
    ] {
        let finished = scratch.succeed(&format!("train --config job.toml {overrides}"));
        assert_has(&finished.stderr, &["folds is unused by train"]);
        scratch.succeed(&format!("train {in_full} {common}"));
        assert!(scratch.read("from-config") == scratch.read("m"), "{overrides}");
    }
    assert_has(&scratch.succeed("cv --config job.toml").stderr, &["4 rounds for each of 2 folds"]);
    // An option that rules out one of the file's takes its place.
    scratch.write("job.toml", "label = 'species'\nrounds = 1");
    scratch.succeed("train penguins.csv --config job.toml --lower bill_depth_mm --upper year");
}

#[test]
fn mistakes_in_a_config_file_are_named() {
    let scratch = Scratch::new();
    for (config, problem) in [
        ("rounds = 3\nlabel = species", "job.toml: line 2"),
        ("lable = 'species'", "job.toml: parameter lable: not known; the closest is label"),
        ("max_dpeth = 3", "the closest is max_depth"),
        ("no-header = 'yes'", "expected true or false"),
        ("[tree]\neta = 1", "only [params] can be one"),
        ("rounds = 'many'", "--rounds"),
    ] {
        scratch.write("job.toml", config);
        let finished = scratch.run("train penguins.csv --config job.toml");
        assert_ne!(finished.status, Some(0), "{config}");
        assert_has(&finished.stderr, &[problem]);
    }
    assert_has(&scratch.run("train --config absent.toml").stderr, &["absent.toml"]);
}

#[test]
fn completions_know_the_commands_and_every_command_has_examples() {
    let scratch = Scratch::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_has(
            &scratch.succeed(&format!("completions {shell}")).stdout,
            &["cv", "early-stopping"],
        );
    }
    let help = scratch.succeed("--help").stdout;
    let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next());
    let names: Vec<_> = names.filter(|&name| name != "help").collect();
    assert!(names.len() >= 12, "{names:?}");
    for name in names {
        let example = format!("  hedgerow {name}");
        assert_has(&scratch.succeed(&format!("{name} --help")).stdout, &["Example", &example]);
    }
}
