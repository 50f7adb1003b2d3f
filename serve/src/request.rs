//! From a request's head and body to rows, and to what is asked of them.

use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use hedgerow::formats::TableReader;
use hedgerow::formats::bare::{BareRows, Format, content_parameter};
use hedgerow::{Dataset, Output, ParamValue, Schema, Warnings};

use crate::records;
use crate::refusal::{Outcome, Refusal};

/// What errors call the body.
const BODY: &str = "request";
/// SageMaker passes this header on, and not the query.
const ATTRIBUTES: &str = "x-amzn-sagemaker-custom-attributes";

/// How a body is written.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    /// Numbers by position.
    Bare(Format),
    /// CSV, read as `hedgerow predict` reads a file.
    Table { has_header: bool },
    /// JSON objects.
    Records,
}

pub(crate) enum Rows {
    Bare(Box<BareRows>),
    Named(Dataset<'static>),
}

impl Form {
    /// `schema` is the model's, if that has loaded.
    pub(crate) fn of(head: &Parts, body: &[u8], schema: Option<&Schema>) -> Outcome<Self> {
        let content_type = header(head, CONTENT_TYPE.as_str());
        match Format::of_content_type(content_type) {
            _ if content_type.is_empty() => Ok(Self::Bare(Format::Libsvm)),
            Some(Format::Csv) => Self::of_csv(content_type, body, schema),
            Some(format @ (Format::Libsvm | Format::RecordIo)) => Ok(Self::Bare(format)),
            _ if ["application/json", "application/jsonlines"]
                .contains(&&*essence(content_type)) =>
            {
                Ok(Self::Records)
            }
            _ => Err(Refusal::unreadable(format!(
                "the content type {content_type:?} is not supported; send text/csv, text/libsvm, \
                 application/x-recordio-protobuf, application/json or application/jsonlines"
            ))),
        }
    }

    fn of_csv(content_type: &str, body: &[u8], schema: Option<&Schema>) -> Outcome<Self> {
        if content_parameter(content_type, "label_size")
            .is_some_and(|size| !["0", "1"].contains(&size))
        {
            return Err(Refusal::unreadable("label_size can only be 0 or 1"));
        }
        let Some((schema, names)) = schema.and_then(|its| Some((its, its.feature_names()?))) else {
            return Ok(Self::Bare(Format::Csv));
        };
        let has_header = match content_parameter(content_type, "header") {
            Some(told) => told.eq_ignore_ascii_case("present"),
            None => starts_with_header(body, names),
        };
        let has_text =
            schema.categorical_features().next().is_some() || !schema.readings().is_empty();
        Ok(if has_header || has_text {
            Self::Table { has_header }
        } else {
            Self::Bare(Format::Csv)
        })
    }

    pub(crate) fn parse(
        self,
        body: &[u8],
        schema: Option<&Schema>,
        warnings: &Warnings,
    ) -> Outcome<Rows> {
        let table = |schema, reader: TableReader, text| {
            reader.warnings(warnings.clone()).read_csv_for(schema, BODY, text).map(Rows::Named)
        };
        let rows = match (self, schema.and_then(|its| Some((its, its.feature_names()?)))) {
            (Self::Bare(format), _) => {
                BareRows::parse(format, BODY, body).map(|rows| Rows::Bare(rows.into()))
            }
            (Self::Table { has_header }, Some((schema, _))) => {
                table(schema, TableReader::new().header(has_header), body.to_vec())
            }
            (Self::Records, Some((schema, names))) => {
                let reader = TableReader::new().header(true).delimiter(',').skip_rows(0);
                table(schema, reader, records::as_csv(body, names)?)
            }
            (_, None) => {
                return Err(Refusal::unreadable("JSON needs a model whose features have names"));
            }
        };
        rows.map_err(Refusal::unreadable)
    }
}

impl Rows {
    pub(crate) fn n_rows(&self) -> usize {
        match self {
            Self::Bare(rows) => rows.n_rows(),
            Self::Named(data) => data.n_rows(),
        }
    }

    pub(crate) fn for_model(self, schema: &Schema) -> Outcome<Dataset<'static>> {
        match self {
            Self::Bare(rows) => rows.for_features(schema.n_features()).map_err(Refusal::unscorable),
            Self::Named(data) => Ok(data),
        }
    }
}

/// Whether the first line has most of the first few names that are not numbers.
fn starts_with_header(body: &[u8], names: &[String]) -> bool {
    const N_TRIED: usize = 3;
    let line = body.trim_ascii_start().split(|&byte| byte == b'\n').next().unwrap_or_default();
    let line = String::from_utf8_lossy(line).to_lowercase();
    let words = names.iter().filter(|name| name.parse::<f64>().is_err()).take(N_TRIED);
    let fields = || {
        line.split([',', ';', '\t', '|']).map(|field| field.trim().trim_matches(['"', '\u{feff}']))
    };
    let n_words = words.clone().count();
    let is_there = |name: &&String| fields().any(|field| field == name.to_lowercase());
    2 * words.filter(is_there).count() > n_words
}

/// What a request asks for, by `output=` and `times=` in its query or its custom attributes.
#[derive(Default)]
pub(crate) struct Question {
    pub(crate) output: Output,
    /// As the request spelled it, unless it named none.
    pub(crate) name: Option<String>,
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
                    question.output =
                        Output::parse(&text).ok_or_else(|| refusal(&Output::expected()))?;
                    question.name = Some(text.trim().to_lowercase());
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

/// A media type in lower case, without its parameters.
pub(crate) fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or("").trim().to_ascii_lowercase()
}
