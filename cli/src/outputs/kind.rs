//! The kinds of file that commands write, and how to recognise an earlier file of each.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use hedgerow::Model;
use hedgerow::formats::Format;

/// How much of a file is read to recognise it.
const HEAD_BYTES: u64 = 1 << 16;
/// Extensions that only models have.
const MODEL_EXTENSIONS: [&str; 4] = ["hedgerow", "ubj", "bs64", "onnx"];
const COMPRESSED_EXTENSIONS: [&str; 2] = ["gz", "zst"];
/// Extensions of formats other than CSV.
const NOT_CSV: [&str; 8] = ["parquet", "arrow", "feather", "json", "xlsx", "gz", "zst", "hedgerow"];
/// Every column of predictions is named by one of these, alone or before an underscore.
const PREDICTION_COLUMNS: [&str; 11] = [
    "prediction",
    "margin",
    "class",
    "probability",
    "leaf",
    "contribution",
    "interaction",
    "lower",
    "upper",
    "survival",
    "median_time",
];

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Model,
    /// CSV with a header.
    Predictions,
    /// Predictions as `run` writes them, a number on each line.
    Numbers,
    Dump,
    #[cfg(feature = "report")]
    Report,
    Log,
    Profile,
}

impl Kind {
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Model => "a model",
            Self::Predictions | Self::Numbers => "a table of predictions",
            Self::Dump => "a dump",
            #[cfg(feature = "report")]
            Self::Report => "a report",
            Self::Log => "a training log",
            Self::Profile => "a profile",
        }
    }

    /// What to tell a user whose `path` has the extension of another format.
    pub(super) fn wrong_extension(self, path: &Path) -> Option<&'static str> {
        match (self, extension(path).as_str()) {
            (Self::Predictions, other) if NOT_CSV.contains(&other) => {
                Some("predictions are written as CSV; use .csv")
            }
            #[cfg(feature = "report")]
            (Self::Report, other) if !["", "html", "htm"].contains(&other) => {
                Some("a report is written as HTML; use .html")
            }
            _ => None,
        }
    }

    /// Whether `path` holds an output of this kind, or too little to be a table or a model.
    pub(super) fn may_replace(self, path: &Path) -> io::Result<bool> {
        let mut head = Vec::new();
        if path.is_file() {
            File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
        }
        let (extension, format) = (extension(path), Format::detect(&head).ok());
        let text = String::from_utf8_lossy(&head);
        let (text, is_whole) = (text.trim(), (head.len() as u64) < HEAD_BYTES);
        if text.is_empty() {
            return Ok(true);
        }
        if MODEL_EXTENSIONS.contains(&extension.as_str()) && matches!(self, Self::Model) {
            return Ok(true);
        }
        let is_one_line = is_whole && !text.contains(['\n', '\r']) && !text.starts_with("bs64");
        if is_one_line && format == Some(Format::Csv) {
            return Ok(true);
        }
        Ok(match self {
            // Loading reads the whole file, so what is plainly a table is ruled out first.
            Self::Model => {
                matches!(format, None | Some(Format::Json))
                    && !COMPRESSED_EXTENSIONS.contains(&extension.as_str())
                    && (head.starts_with(b"HEDGEROW") || Model::load(path).is_ok())
            }
            Self::Predictions => has_only_prediction_columns(text),
            Self::Numbers => {
                // The head may end within its last line.
                let mut lines = text.lines().rev().skip(usize::from(!is_whole));
                text.contains('\n') && lines.all(|line| line.parse::<f32>().is_ok())
            }
            Self::Dump => {
                let start: String = text.split_whitespace().take(3).collect();
                let starts = ["booster[", "digraph{", "[{\"nodeid\"", "[{\"bias\"", "[]"];
                starts.iter().any(|own| start.starts_with(own))
            }
            #[cfg(feature = "report")]
            Self::Report => text.starts_with('<'),
            Self::Log => text.starts_with("{\"round\":"),
            Self::Profile => text.starts_with("{\n  \"seconds\":"),
        })
    }
}

fn has_only_prediction_columns(csv: &str) -> bool {
    // A name with a comma or a line break is in quotes, and its start is enough.
    let unquoted = csv.split('"').enumerate().map(|(idx, part)| match idx % 2 {
        0 => part,
        _ => part.split([',', '\n', '\r']).next().unwrap_or_default(),
    });
    let text: String = unquoted.collect();
    // A header that is longer than the head ends within a name.
    let header = text.split_once('\n').or(text.rsplit_once(',')).map_or("", |(header, _)| header);
    header.split(',').all(|name| {
        let mut rests = PREDICTION_COLUMNS.iter().filter_map(|start| name.strip_prefix(start));
        rests.any(|rest| rest.is_empty() || rest.starts_with('_'))
    })
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
