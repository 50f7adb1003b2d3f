//! Parses a request: its body into a dataset, and its query into the kind of output.

use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use hedgerow::formats::{Format, TableReader};
use hedgerow::{Dataset, Error, Output, ParamValue, Schema, Warnings};

use crate::content_type::ContentType;
use crate::error::{HttpError, HttpResult, check_size};

/// The name of the body in error messages.
const BODY: &str = "request";
/// SageMaker drops the query string but forwards this header, so the header may hold the same
/// options.
const ATTRIBUTES: &str = "x-amzn-sagemaker-custom-attributes";
const TYPES: &str = "text/csv, text/libsvm, application/x-recordio-protobuf, application/json or \
                     application/jsonlines";

/// A request's body, and a reader for its format.
pub(crate) struct RequestTable {
    bytes: Bytes,
    format: Format,
    reader: TableReader,
}

impl RequestTable {
    pub(crate) fn new(head: &Parts, bytes: Bytes, warnings: Warnings) -> HttpResult<Self> {
        let (stated, mut reader) = (header(head, CONTENT_TYPE.as_str()), TableReader::new());
        let format = match ContentType::parse(stated) {
            Some(content_type) if content_type.format() != Format::Parquet => {
                reader = with_parameters(reader, &content_type)?;
                content_type.format()
            }
            _ if stated.is_empty() => detect_format(&bytes)?,
            _ => {
                let problem = format!("the content type {stated:?} is not supported; send {TYPES}");
                return Err(HttpError::unsupported_media(problem));
            }
        };
        Ok(Self { bytes, format, reader: reader.format(format).warnings(warnings) })
    }

    pub(crate) fn n_bytes(&self) -> usize {
        self.bytes.len()
    }

    /// Reads the rows for a model with this schema.
    pub(crate) fn read(&self, schema: &Schema) -> HttpResult<Dataset<'static>> {
        let n_features = schema.n_features();
        if self.format == Format::Json {
            if schema.feature_names().is_none() {
                return Err(HttpError::unsupported_media(
                    "JSON needs a model whose features have names",
                ));
            }
            // However short a record is, it becomes a whole row.
            check_size(self.bytes.iter().filter(|&&byte| byte == b'{').count(), n_features)?;
        }
        let data =
            self.reader.read_bytes_for(schema, BODY, self.bytes.clone()).map_err(to_http_error)?;
        if data.n_features() > n_features {
            let widest = data.n_features();
            let problem = format!("the rows have {widest} features; the model has {n_features}");
            return Err(HttpError::bad_payload(problem));
        }
        Ok(data)
    }
}

fn with_parameters(mut reader: TableReader, content_type: &ContentType) -> HttpResult<TableReader> {
    if let Some(charset) = content_type.parameter("charset") {
        reader = reader.encoding(charset);
    }
    if content_type.format() != Format::Csv {
        return Ok(reader);
    }
    if content_type.parameter("label_size").is_some_and(|size| !["0", "1"].contains(&size)) {
        return Err(HttpError::unsupported_media("label_size can only be 0 or 1"));
    }
    match content_type.parameter("header").map(str::to_ascii_lowercase).as_deref() {
        None => Ok(reader),
        Some("present") => Ok(reader.header(true)),
        Some("absent") => Ok(reader.header(false)),
        Some(_) => Err(HttpError::unsupported_media("header can only be present or absent")),
    }
}

/// The format of a body with no `Content-Type`. Only JSON and LIBSVM with `index:value` pairs can
/// be detected safely: a lone number could be a CSV row or a LIBSVM label.
fn detect_format(body: &[u8]) -> HttpResult<Format> {
    match Format::detect(body) {
        Ok(Format::Json) => Ok(Format::Json),
        Ok(Format::Libsvm | Format::Csv) if body.contains(&b':') => Ok(Format::Libsvm),
        _ => Err(HttpError::unsupported_media(format!(
            "the request has no Content-Type, and is neither JSON nor LIBSVM's index:value pairs; \
             send it as {TYPES}"
        ))),
    }
}

/// Maps a reader's error to a status. `Error::Model` means that the rows parse but do not fit the
/// model.
fn to_http_error(error: Error) -> HttpError {
    let mut cause = &error;
    while let Error::File { cause: inner, .. } = cause {
        cause = inner;
    }
    match cause {
        Error::Model(_) => HttpError::bad_payload(error),
        _ => HttpError::unsupported_media(error),
    }
}

/// The `output=` and `times=` of a request's query string or custom attributes.
#[derive(Default)]
pub(crate) struct OutputRequest {
    /// `None` if the request names no output.
    pub(crate) output: Option<Output>,
    pub(crate) times: Vec<f32>,
}

impl OutputRequest {
    pub(crate) fn new(head: &Parts) -> HttpResult<Self> {
        let texts = [header(head, ATTRIBUTES), head.uri.query().unwrap_or("")];
        let mut wanted = Self::default();
        for (key, text) in texts.iter().flat_map(|text| form_urlencoded::parse(text.as_bytes())) {
            let invalid = |expected: &str| {
                HttpError::bad_payload(format!("{key} is {text:?}; expected {expected}"))
            };
            match &*key {
                "output" => {
                    let output =
                        Output::parse(&text).ok_or_else(|| invalid(&Output::expected()))?;
                    wanted.output = Some(output);
                }
                "times" => {
                    let times: Result<_, _> =
                        text.split(',').map(|time| time.trim().parse()).collect();
                    wanted.times = times.map_err(|_| invalid("numbers such as 30,365"))?;
                }
                _ => {}
            }
        }
        Ok(wanted)
    }
}

/// A header's value, or an empty string if it is absent or is not text.
pub(crate) fn header<'a>(head: &'a Parts, name: &str) -> &'a str {
    head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or("").trim()
}
