//! Runs the commands of `docs/guide.md` in a shell, and compares what they print.
#![cfg(all(unix, feature = "report"))]

use std::path::Path;
use std::process::Command;

use crate::{Scratch, assert_has};

const GUIDE: &str = include_str!("../../../docs/guide.md");

/// The lines, with no word that is a time in seconds.
fn without_timings(text: &str) -> Vec<String> {
    let of_line = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        let is_time = |idx: &usize| matches!(words.get(idx + 1), Some(&"s" | &"s;"));
        (0..words.len())
            .filter(|idx| !is_time(idx))
            .map(|idx| words[idx])
            .collect::<Vec<_>>()
            .join(" ")
    };
    text.lines().map(of_line).collect()
}

#[test]
fn the_guide_leads_from_a_csv_to_a_report() {
    let scratch = Scratch::new();
    let folder = Path::new(env!("CARGO_BIN_EXE_hedgerow")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let blocks = GUIDE.split("```console").skip(1).map(|rest| rest.split("\n```").next().unwrap());
    for step in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
        let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1; {command}")]).env("PATH", &path);
        let output = shell.current_dir(scratch.path()).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success(), "{command}: {printed}");
        assert_eq!(without_timings(&printed), without_timings(expected), "{command}");
    }
    assert_has(str::from_utf8(&scratch.read("report.html")).unwrap(), &["<svg", "body_mass_g"]);
}
