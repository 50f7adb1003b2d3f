//! Compressed files, folders, spreadsheets and standard input.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Output, Stdio};

use crate::{Scratch, assert_has};

const TRAIN: &str = "--label species --rounds 5 -o other.hedgerow";

/// Runs a command with a file's content coming down a pipe.
fn piped(scratch: &Scratch, name: &str, arguments: &str) -> Output {
    let mut command = scratch.command(arguments);
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(&scratch.read(name)).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn standard_input_serves_every_command_once() {
    let scratch = Scratch::with_model();
    scratch.write("p", include_bytes!("../../../tables/tests/data/penguins.parquet"));
    for name in ["penguins.csv", "p"] {
        assert!(piped(&scratch, name, &format!("train - {TRAIN}")).status.success());
        assert!(scratch.read("other.hedgerow") == scratch.read("m.hedgerow"));
        for command in ["predict", "evaluate"] {
            let expected = scratch.succeed(&format!("{command} m.hedgerow penguins.csv")).stdout;
            let output = piped(&scratch, name, &format!("{command} m.hedgerow -"));
            assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
        }
    }
    let twice = piped(&scratch, "penguins.csv", &format!("train - --valid - {TRAIN}"));
    assert_has(&String::from_utf8_lossy(&twice.stderr), &["standard input", "only once"]);
}

#[test]
fn a_folder_gives_the_same_model_and_is_never_written_over() {
    let scratch = Scratch::with_model();
    let text = String::from_utf8(scratch.read("penguins.csv")).unwrap();
    let (header, rows) = text.split_once('\n').unwrap();
    fs::create_dir(scratch.path().join("parts")).unwrap();
    for (idx, rows) in rows.lines().collect::<Vec<_>>().chunks(30).enumerate() {
        let part = format!("{header}\n{}", rows.join("\n"));
        let utf16: Vec<u8> = part.encode_utf16().flat_map(u16::to_le_bytes).collect();
        scratch.write(&format!("parts/{idx}.csv"), utf16);
    }
    scratch.succeed(&format!("train parts --encoding utf-16le {TRAIN}"));
    assert!(scratch.read("other.hedgerow") == scratch.read("m.hedgerow"));
    let predict = |data| scratch.succeed(&format!("predict m.hedgerow {data}")).stdout;
    assert_eq!(predict("parts --encoding utf-16le"), predict("penguins.csv"));

    scratch.write("t.svm", "1 0:1\n");
    scratch.write("t.svm.weight", "2\n");
    for arguments in [
        "predict m.hedgerow parts -o parts/3.csv",
        "train parts --label species -o parts/../parts/3.csv",
        "train t.svm -o t.svm.weight",
        "predict m.hedgerow - -o penguins.csv",
    ] {
        let stdin = File::open(scratch.path().join("penguins.csv")).unwrap();
        let output = scratch.command(arguments).stdin(stdin).output().unwrap();
        assert_has(&String::from_utf8_lossy(&output.stderr), &["would overwrite"]);
    }
}

#[test]
fn absent_as_zero_trains_scores_and_continues_as_stored_zeros_do() {
    let scratch = Scratch::new();
    let lines = |stores_zeros: bool| -> String {
        let line = |row: i32| {
            let values = [row % 3 - 1, 0, row % 5 - 2, row % 2];
            let stored = values.iter().enumerate().filter(|&(_, &x)| stores_zeros || x != 0);
            let entries: String = stored.map(|(idx, x)| format!(" {idx}:{x}")).collect();
            format!(
                "{}{entries} 4:{}\n",
                values.iter().sum::<i32>(),
                ["nan", "1"][row as usize % 2]
            )
        };
        (0..60).map(line).collect()
    };
    scratch.write("full.svm", lines(true));
    scratch.write("lean.svm", lines(false));
    let params = "--rounds 3 objective=reg:squarederror colsample_bynode=0.6";
    scratch.succeed(&format!("train full.svm {params} -o full"));
    scratch.succeed(&format!("train lean.svm {params} -o lean --absent-as-zero"));
    let outputs = |name: &str| {
        scratch.succeed(&format!("train {name}.svm {params} --from {name} -o {name}2"));
        let commands = [
            format!("dump {name}2"),
            format!("predict {name}2 {name}.svm"),
            format!("evaluate {name}2 {name}.svm"),
        ];
        commands.map(|command| scratch.succeed(&command).stdout)
    };
    assert_eq!(outputs("lean"), outputs("full"));
    scratch.write("wider.svm", "1 0:1 9:1\n");
    scratch.succeed("evaluate lean wider.svm");
    assert_has(&scratch.run("convert lean lean.json").stderr, &["cannot hold", "as zero"]);
}
