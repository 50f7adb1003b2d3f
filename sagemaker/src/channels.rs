//! The channels of `inputdataconfig.json`: their rules, and their rows.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use hedgerow::formats::{Format, TableReader};
use hedgerow::ndarray::Array2;
use hedgerow::{Dataset, Warnings};
use hedgerow_serve::ContentType;
use serde::Deserialize;

use crate::failure::{Failure, Outcome};
use crate::hyper::Hyperparameters;
use crate::layout::Layout;
use crate::scores::{TRAIN, VALIDATION};
use crate::walk;

const PIPE_PATIENCE: Duration = Duration::from_secs(300);

/// A channel as the file has it.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Declared {
    content_type: Option<String>,
    training_input_mode: Option<String>,
    s3_distribution_type: Option<String>,
}

pub(crate) struct Channel {
    pub(crate) name: &'static str,
    pub(crate) format: Format,
    pub(crate) is_pipe: bool,
    /// Whether every host has all the rows.
    pub(crate) is_replicated: bool,
    /// Its folder, or its pipe.
    pub(crate) path: PathBuf,
}

/// Checks the channels, and gives `train` and then `validation` if there is one.
pub(crate) fn check(
    declared: &BTreeMap<String, Declared>,
    layout: &Layout,
) -> Outcome<Vec<Channel>> {
    if let Some(name) =
        declared.keys().find(|name| ![TRAIN, VALIDATION, "code"].contains(&name.as_str()))
    {
        return Err(Failure::user(format!(
            "channel {name:?} is unknown; expected train or validation"
        )));
    }
    let train = declared.get(TRAIN).ok_or_else(|| Failure::user("channel train is required"))?;
    let train = train.check(TRAIN, Format::Libsvm, layout)?;
    let validation =
        declared.get(VALIDATION).map(|its| its.check(VALIDATION, train.format, layout));
    Ok([train].into_iter().chain(validation.transpose()?).collect())
}

impl Declared {
    fn check(&self, name: &'static str, default: Format, layout: &Layout) -> Outcome<Channel> {
        let refusal = |key: &str, given: &str, expected: &str| {
            Failure::user(format!("channel {name}: {key} is {given:?}; expected {expected}"))
        };
        let format = match self.content_type.as_deref().map(str::trim).unwrap_or("") {
            "" => default,
            given => {
                let types = "text/csv, text/libsvm, application/x-parquet or application/x-recordio-protobuf";
                let parsed = ContentType::parse(given).filter(|its| its.format() != Format::Json);
                let parsed = parsed.ok_or_else(|| refusal("ContentType", given, types))?;
                match (parsed.format(), parsed.parameter("label_size")) {
                    (Format::Csv, Some(size)) if size != "1" => {
                        return Err(refusal("label_size", size, "1"));
                    }
                    (format, _) => format,
                }
            }
        };
        let is_pipe = match self.training_input_mode.as_deref().unwrap_or("File") {
            "File" | "FastFile" => false,
            "Pipe" if format != Format::Libsvm => true,
            "Pipe" => return Err(refusal("TrainingInputMode", "Pipe", "File for LIBSVM")),
            given => return Err(refusal("TrainingInputMode", given, "File, FastFile or Pipe")),
        };
        let is_replicated = match self.s3_distribution_type.as_deref().unwrap_or("FullyReplicated")
        {
            "FullyReplicated" => true,
            "ShardedByS3Key" => false,
            given => {
                return Err(refusal(
                    "S3DistributionType",
                    given,
                    "FullyReplicated or ShardedByS3Key",
                ));
            }
        };
        let path = if is_pipe { layout.pipe(name) } else { layout.channel_folder(name) };
        Ok(Channel { name, format, is_pipe, is_replicated, path })
    }
}

impl Channel {
    /// All the rows that this host has been given, which may be none.
    pub(crate) fn read(
        &self,
        hyper: &Hyperparameters,
        warnings: &Warnings,
    ) -> Outcome<Dataset<'static>> {
        let files = match self.is_pipe {
            true => vec![awaited(&self.path)?],
            false => walk::data_files(&self.path, warnings)?,
        };
        let mut reader = TableReader::numbers_only().format(self.format);
        if hyper.has_csv_weights && self.format == Format::Csv {
            reader = reader.weight("1");
        } else if hyper.has_csv_weights {
            warnings
                .warn(format!("csv_weights is unused for channel {}, which is not CSV", self.name));
        }
        let mut read = reader.threads(hyper.n_threads).warnings(warnings.clone()).read(&files);
        if hyper.params.get("objective") == Some("survival:aft") {
            read = read.and_then(with_bounds);
        }
        read.map_err(|cause| Failure::user(format!("channel {}: {cause}", self.name)))
    }
}

pub(crate) fn no_rows() -> Outcome<Dataset<'static>> {
    Ok(Dataset::new(Array2::<f32>::zeros((0, 0)))?)
}

/// No format has a place for bounds, so a label is a time, negative if the row was censored then.
fn with_bounds(data: Dataset<'static>) -> hedgerow::Result<Dataset<'static>> {
    if data.n_rows() == 0 {
        return Ok(data);
    }
    let bounds: Vec<[f32; 2]> =
        data.targets().survival_bounds()?.iter().map(|its| its.times()).collect();
    data.with_time_bounds(bounds.iter().map(|its| its[0]), bounds.iter().map(|its| its[1]))
}

/// The platform may make a pipe after the job has started.
fn awaited(pipe: &Path) -> Outcome<PathBuf> {
    let started = Instant::now();
    while !pipe.exists() {
        if started.elapsed() > PIPE_PATIENCE {
            let (pipe, seconds) = (pipe.display(), PIPE_PATIENCE.as_secs());
            return Err(Failure::platform(format!(
                "the pipe {pipe} did not appear in {seconds} s"
            )));
        }
        thread::sleep(Duration::from_millis(50));
    }
    Ok(pipe.to_owned())
}
