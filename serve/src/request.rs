//! From a request's head and body to rows, and to what is asked of them.

use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use hedgerow::formats::{Format, TableReader};
use hedgerow::{Dataset, Error, Output, ParamValue, Schema, Warnings};

use crate::content_type::ContentType;
use crate::refusal::{Outcome, Refusal, check_size};

/// What errors call the body.
const BODY: &str = "request";
/// SageMaker passes this header on, and not the query.
const ATTRIBUTES: &str = "x-amzn-sagemaker-custom-attributes";
const TYPES: &str = "text/csv, text/libsvm, application/x-recordio-protobuf, application/json or \
                     application/jsonlines";

/// A body, and how it is written.
pub(crate) struct Table {
    bytes: Bytes,
    format: Format,
    reader: TableReader,
}

impl Table {
    pub(crate) fn of(head: &Parts, bytes: Bytes, warnings: Warnings) -> Outcome<Self> {
        let (stated, mut reader) = (header(head, CONTENT_TYPE.as_str()), TableReader::new());
        let format = match ContentType::parse(stated) {
            Some(content_type) if content_type.format() != Format::Parquet => {
                reader = with_parameters(reader, &content_type)?;
                content_type.format()
            }
            _ if stated.is_empty() => unstated_format(&bytes)?,
            _ => {
                let problem = format!("the content type {stated:?} is not supported; send {TYPES}");
                return Err(Refusal::unreadable(problem));
            }
        };
        Ok(Self { bytes, format, reader: reader.format(format).warnings(warnings) })
    }

    pub(crate) fn n_bytes(&self) -> usize {
        self.bytes.len()
    }

    /// Its rows, for a model with this schema.
    pub(crate) fn read(&self, schema: &Schema) -> Outcome<Dataset<'static>> {
        let n_features = schema.n_features();
        if self.format == Format::Json {
            if schema.feature_names().is_none() {
                return Err(Refusal::unreadable("JSON needs a model whose features have names"));
            }
            // However short a record is, it becomes a whole row.
            check_size(self.bytes.iter().filter(|&&byte| byte == b'{').count(), n_features)?;
        }
        let data = self.reader.read_bytes_for(schema, BODY, self.bytes.clone()).map_err(refusal)?;
        if data.n_features() > n_features {
            let widest = data.n_features();
            let problem = format!("the rows have {widest} features; the model has {n_features}");
            return Err(Refusal::unscorable(problem));
        }
        Ok(data)
    }
}

fn with_parameters(mut reader: TableReader, content_type: &ContentType) -> Outcome<TableReader> {
    if let Some(charset) = content_type.parameter("charset") {
        reader = reader.encoding(charset);
    }
    if content_type.format() != Format::Csv {
        return Ok(reader);
    }
    if content_type.parameter("label_size").is_some_and(|size| !["0", "1"].contains(&size)) {
        return Err(Refusal::unreadable("label_size can only be 0 or 1"));
    }
    match content_type.parameter("header").map(str::to_ascii_lowercase).as_deref() {
        None => Ok(reader),
        Some("present") => Ok(reader.header(true)),
        Some("absent") => Ok(reader.header(false)),
        Some(_) => Err(Refusal::unreadable("header can only be present or absent")),
    }
}

/// Only LIBSVM and JSON can be told for sure. A lone number could be a row of CSV, or a LIBSVM label.
fn unstated_format(body: &[u8]) -> Outcome<Format> {
    match Format::detect(body) {
        Ok(Format::Json) => Ok(Format::Json),
        Ok(Format::Libsvm | Format::Csv) if body.contains(&b':') => Ok(Format::Libsvm),
        _ => Err(Refusal::unreadable(format!(
            "the request has no Content-Type, and is neither JSON nor LIBSVM's index:value pairs; \
             send it as {TYPES}"
        ))),
    }
}

/// The reader blames the model where the rows are sound, but do not suit it.
fn refusal(error: Error) -> Refusal {
    let mut cause = &error;
    while let Error::File { cause: inner, .. } = cause {
        cause = inner;
    }
    match cause {
        Error::Model(_) => Refusal::unscorable(error),
        _ => Refusal::unreadable(error),
    }
}

/// What a request asks for, by `output=` and `times=` in its query or its custom attributes.
#[derive(Default)]
pub(crate) struct Question {
    /// `None` if the request names no output.
    pub(crate) output: Option<Output>,
    pub(crate) times: Vec<f32>,
}

impl Question {
    pub(crate) fn of(head: &Parts) -> Outcome<Self> {
        let texts = [header(head, ATTRIBUTES), head.uri.query().unwrap_or("")];
        let mut question = Self::default();
        for (key, text) in texts.iter().flat_map(|text| form_urlencoded::parse(text.as_bytes())) {
            let refusal = |expected: &str| {
                Refusal::unscorable(format!("{key} is {text:?}; expected {expected}"))
            };
            match &*key {
                "output" => {
                    let output =
                        Output::parse(&text).ok_or_else(|| refusal(&Output::expected()))?;
                    question.output = Some(output);
                }
                "times" => {
                    let times: Result<_, _> =
                        text.split(',').map(|time| time.trim().parse()).collect();
                    question.times = times.map_err(|_| refusal("numbers such as 30,365"))?;
                }
                _ => {}
            }
        }
        Ok(question)
    }
}

/// A header's value, or nothing if it is absent or is not text.
pub(crate) fn header<'a>(head: &'a Parts, name: &str) -> &'a str {
    head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or("").trim()
}
