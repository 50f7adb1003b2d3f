//! No signal, closed pipe or mistaken path loses a file or a finished job.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::process::{Process, signal, wait_for};
use crate::{Scratch, assert_has};

const YEAR: &str = "penguins.csv --label year";
const ENDLESS: &str = "--rounds 10000000 eta=1e-7 --log log";

impl Scratch {
    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path().join(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Starts a job that has `--log log`, and returns once it is training.
    fn start_training(&self, command: &mut Command) -> Process {
        self.write("log", "");
        let job = Process::start(command);
        wait_for(|| (!self.read("log").is_empty()).then_some(()));
        job
    }
}

#[test]
fn a_signal_keeps_the_finished_model_and_saves_the_partial_one_beside_it() {
    let scratch = Scratch::new();
    scratch.succeed(&format!("train {YEAR} --rounds 2 -o m.json"));
    let finished = scratch.read("m.json");
    for (name, status, partial) in [
        ("INT", 130, "m.partial.json"),
        ("TERM", 143, "m.partial-2.json"),
        ("HUP", 129, "m.partial-3.json"),
    ] {
        let job = format!("train {YEAR} {ENDLESS} -o m.json");
        let job = scratch.start_training(&mut scratch.command(&job));
        signal(name, job.0.id());
        assert_has(&job.expect(status).stderr, &["keeps m.json", &format!("model to {partial}")]);
        assert!(scratch.read("m.json") == finished);
        scratch.succeed(&format!("predict {partial} penguins.csv"));
    }
}

#[test]
fn a_signal_keeps_every_output_of_a_finished_cross_validation() {
    let scratch = Scratch::new();
    let job = format!("cv {YEAR} -o m --predictions p.csv --fold-models folds");
    scratch.succeed(&format!("{job} --folds 3 --rounds 2"));
    let outputs = || ["m", "p.csv", "folds/fold-1.hedgerow"].map(|name| scratch.read(name));
    let finished = outputs();
    let job = scratch.start_training(&mut scratch.command(&format!("{job} --folds 2 {ENDLESS}")));
    signal("INT", job.0.id());
    job.expect(130);
    assert!(outputs() == finished);
    let names = ["folds", "log", "m", "m.partial", "p.csv", "p.partial.csv", "penguins.csv"];
    assert_eq!(scratch.list("."), names);
    assert_eq!(scratch.list("folds").len(), 4);
    assert_eq!(scratch.list("folds/partial"), ["fold-1.hedgerow", "fold-2.hedgerow"]);
}

#[test]
fn a_job_under_nohup_outlives_its_terminal() {
    let scratch = Scratch::new();
    let mut command = Command::new("nohup");
    command.arg(env!("CARGO_BIN_EXE_hedgerow")).current_dir(scratch.path());
    let job = scratch.start_training(command.args(format!("train {YEAR} {ENDLESS}").split(' ')));
    signal("HUP", job.0.id());
    for _ in 0..3 {
        let n_bytes = scratch.read("log").len();
        wait_for(|| (scratch.read("log").len() > n_bytes).then_some(()));
    }
    signal("TERM", job.0.id());
    job.expect(143);
}

#[test]
fn a_signal_during_predict_leaves_the_old_output_and_no_temporary_file() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "x,y\n1,0\n2,5\n");
    scratch.succeed("train t.csv --label y --rounds 1 -o m");
    scratch.succeed("predict m t.csv -o out.csv");
    let before = (scratch.list("."), scratch.read("out.csv"));
    // The input stays open, or ends just after the signal as it does when Ctrl-C kills a pipeline.
    for closes_input in [false, true] {
        let mut job = Process::start(&mut scratch.command("predict m - -o out.csv nthread=1"));
        let mut input = job.0.stdin.take();
        input.as_mut().unwrap().write_all(b"x\n").unwrap();
        let is_being_written = |name: &String| {
            name.starts_with('.')
                && fs::metadata(scratch.path().join(name)).is_ok_and(|own| own.len() > 0)
        };
        while !scratch.list(".").iter().any(is_being_written) {
            input
                .as_mut()
                .unwrap()
                .write_all("1.0000000000000\n".repeat(1 << 14).as_bytes())
                .unwrap();
        }
        signal("TERM", job.0.id());
        drop(input.take_if(|_| closes_input));
        assert_eq!(wait_for(|| job.0.try_wait().unwrap()).signal(), Some(15));
        assert!((scratch.list("."), scratch.read("out.csv")) == before);
    }
}

#[test]
fn training_outlives_its_log() {
    let scratch = Scratch::new();
    // The log is larger than a pipe's buffer.
    let job = format!("train {YEAR} --rounds 2000 max_depth=1");
    scratch.succeed(&format!("{job} -o whole"));
    let mut piped = Process::start(&mut scratch.command(&format!("{job} -o m --log /dev/stdout")));
    BufReader::new(piped.0.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    assert_eq!(wait_for(|| piped.0.try_wait().unwrap()).code(), Some(0));
    assert!(scratch.read("m") == scratch.read("whole"));
    if cfg!(target_os = "linux") {
        let full = scratch.succeed(&format!("{job} -o other --log /dev/full"));
        assert_has(&full.stderr, &["training goes on without its log"]);
        assert!(scratch.read("other") == scratch.read("whole"));
    }
}

/// A command for each output of the program, with `{}` for its path.
const OUTPUTS: [&str; 12] = [
    "train t.svm --rounds 1 -o {}",
    "cv t.svm --rounds 1 --folds 2 -o {}",
    "convert m {}",
    "run a.conf model_out={}",
    "train t.svm --rounds 1 --log {}",
    "cv t.svm --rounds 1 --folds 2 --predictions {}",
    "predict m t.svm -o {}",
    "dump m -o {}",
    "dump m --format json -o {}",
    "report m -o {}",
    "run a.conf task=pred model_in=m name_pred={}",
    "run a.conf task=dump model_in=m dump_format=dot name_dump={}",
];

fn with_inputs() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("t.svm", "1 0:1\n2 0:2\n3 0:3\n4 0:4\n");
    scratch.write("a.conf", "data = t.svm\ntest:data = t.svm\nnum_round = 1");
    scratch.succeed("train t.svm --rounds 1 -o m");
    scratch
}

#[test]
fn an_output_replaces_its_own_kind_and_never_a_table_or_a_model() {
    let scratch = with_inputs();
    let tables: [&[u8]; 5] = [
        b"class,cap\ne,1\n",
        b"1 0:1\n0 0:2\n",
        br#"[{"x": 1}]"#,
        b"\x1f\x8b\x08\0\0\0",
        include_bytes!("../data/numbers.parquet"),
    ];
    let model = scratch.read("m");
    for (idx, command) in OUTPUTS.iter().enumerate() {
        let (command, writes_model) = (command.replace("{}", "out"), idx < 4);
        for content in tables.into_iter().chain((!writes_model).then_some(&*model)) {
            scratch.write("out", content);
            let refused = scratch.run(&command);
            assert_eq!(refused.status, Some(2), "{command}: {}", refused.stderr);
            assert_has(&refused.stderr, &["would overwrite a file that is not"]);
            assert!(scratch.read("out") == content);
        }
        scratch.write("out", "");
        scratch.succeed(&command);
        scratch.succeed(&command);
    }
    for format in ["json", "ubj", "bin", "bs64", "onnx"].repeat(2) {
        scratch.succeed(&format!("convert m m.{format}"));
    }
}

#[test]
fn predictions_of_any_kind_may_be_written_again() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "\"a,\nb\",y\n1,\"p, q\"\n2,r;=s\n3,\"\"\"t\"\n");
    scratch.succeed("train t.csv --label y --rounds 1 -o m");
    for kind in ["class", "probability", "margin", "leaf", "contributions", "interactions", "value"]
    {
        scratch.succeed(&format!("predict m t.csv --output {kind} -o out.csv"));
    }
}

#[test]
fn an_output_that_cannot_be_written_is_found_before_any_work() {
    let scratch = with_inputs();
    // Any command that reads one of these first fails with another message.
    scratch.write("t.svm", b"\0");
    fs::create_dir(scratch.path().join("folder")).unwrap();
    let too_long = "x".repeat(300);
    let mut paths = vec!["absent/out", "folder", "absent/", "a.conf/out", &too_long];
    paths.extend(cfg!(target_os = "linux").then_some("/proc/out"));
    for (command, path) in OUTPUTS.iter().flat_map(|one| paths.iter().map(move |path| (one, path)))
    {
        let refused = scratch.run(&command.replace("{}", path));
        assert_eq!(refused.status, Some(1), "{command} {path}: {}", refused.stderr);
        assert_has(&refused.stderr, &[&format!("error: {path}: ")]);
    }
    if cfg!(target_os = "linux") {
        let refused = scratch.run(&format!("cv {YEAR} --rounds 10000000 --fold-models /proc"));
        assert_has(&refused.stderr, &["error: /proc/fold-1.hedgerow: "]);
    }
    let twice = scratch.run(&format!("train {YEAR} -o out --log folder/../out"));
    assert_has(&twice.stderr, &["two outputs"]);
}

#[test]
fn the_folds_of_an_earlier_run_are_removed_and_other_files_stay() {
    let scratch = Scratch::new();
    let job = format!("cv {YEAR} --rounds 1 --fold-models folds");
    scratch.succeed(&format!("{job} --folds 2 --repeats 2"));
    scratch.write("folds/fold-notes.hedgerow", "mine");
    scratch.succeed(&format!("{job} --folds 3"));
    scratch.succeed(&format!("{job} --folds 2"));
    assert_eq!(
        scratch.list("folds"),
        ["fold-1.hedgerow", "fold-2.hedgerow", "fold-notes.hedgerow"]
    );
    let refused = scratch.run(&format!("{job} --from folds/fold-2.hedgerow"));
    assert_has(&refused.stderr, &["would overwrite the input folds/fold-2.hedgerow"]);
}
