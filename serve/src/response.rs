//! Writes predictions in the format that a request accepts.
//!
//! Each 32-bit result is widened to 64 bits, and written in the fewest digits that round-trip.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::StatusCode;
use hedgerow::formats::recordio;
use hedgerow::ndarray::Array2;
use hedgerow::{Error, Model};
use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

use crate::class::Class;
use crate::content_type::media_type;
use crate::error::{HttpError, HttpResult};
use crate::fields::{Cell, Field};

/// Which of SageMaker's conventions a response follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// One value or list for each row.
    Plain,
    /// The fields of SageMaker's selectable output.
    Selected,
    /// Bare values, in JSON or CSV only, as the multi-model routes give them.
    MultiModel,
}

#[derive(Clone, Copy)]
pub(crate) enum ResponseFormat {
    Csv,
    Json,
    JsonLines,
    RecordIo,
}

const FORMATS: [(&str, ResponseFormat); 4] = [
    ("text/csv", ResponseFormat::Csv),
    ("application/json", ResponseFormat::Json),
    ("application/jsonlines", ResponseFormat::JsonLines),
    (recordio::CONTENT_TYPE, ResponseFormat::RecordIo),
];

/// The media type that `accept` prefers of those that `style` offers, and its format. Among types
/// of equal weight, the first wins.
pub(crate) fn negotiate(
    accept: &str,
    default: Option<&str>,
    style: Style,
) -> HttpResult<(&'static str, ResponseFormat)> {
    let (offered, own_default, status) = match style {
        Style::MultiModel => {
            (&FORMATS[..2], "application/json", StatusCode::UNSUPPORTED_MEDIA_TYPE)
        }
        _ => (&FORMATS[..], "text/csv", StatusCode::NOT_ACCEPTABLE),
    };
    let find = |item: &str| {
        let range = media_type(if item.trim().is_empty() { "*/*" } else { item })?;
        let weight = range.get_param("q").map_or(Some(1.0), |q| q.as_str().parse::<f32>().ok());
        let named = |name: &str| offered.iter().copied().find(|(own, _)| *own == name);
        let choice = if range.subtype() == mime::STAR {
            let is_in_range = |(name, _): &(&str, _)| {
                range.type_() == mime::STAR
                    || name.split('/').next() == Some(range.type_().as_str())
            };
            let default = named(media_type(default.unwrap_or(own_default))?.essence_str())?;
            [default].iter().chain(offered).copied().find(is_in_range)
        } else {
            named(range.essence_str())
        };
        choice.zip(weight.filter(|&weight| weight > 0.0))
    };
    let best = accept.split(',').filter_map(find).min_by(|a, b| b.1.total_cmp(&a.1));
    best.map(|(choice, _)| choice).ok_or_else(|| {
        let names: Vec<&str> = offered.iter().map(|(name, _)| *name).collect();
        HttpError::new(
            status,
            format!("Accept is {accept:?}; expected one of {}", names.join(", ")),
        )
    })
}

pub(crate) struct ResponseWriter<'a> {
    pub(crate) model: &'a Model,
    pub(crate) values: &'a Array2<f32>,
    /// Never empty. Except in the `Selected` style, only JSON objects and RecordIO have more than
    /// the first.
    pub(crate) fields: Vec<Field>,
    pub(crate) style: Style,
    pub(crate) is_batch: bool,
}

impl ResponseWriter<'_> {
    /// The response's body, or an error soon after `is_cancelled` is set.
    pub(crate) fn write(
        &self,
        format: ResponseFormat,
        is_cancelled: Option<&AtomicBool>,
    ) -> hedgerow::Result<Vec<u8>> {
        let is_wanted = || is_cancelled.is_none_or(|flag| !flag.load(Ordering::Relaxed));
        let values = self.values.as_standard_layout();
        let rows = values.as_slice().unwrap_or_default().chunks(values.ncols().max(1));
        let rows = rows.take_while(|_| is_wanted());
        let mut out = Vec::new();
        match (format, self.style) {
            (ResponseFormat::Csv, _) => self.csv(&mut out, rows)?,
            (ResponseFormat::Json, Style::MultiModel) => {
                out.push(b'[');
                joined(&mut out, rows, ", ", |out, row| json(out, &self.first(row)))?;
                out.push(b']');
            }
            (ResponseFormat::Json, _) => {
                out.extend(br#"{"predictions": ["#);
                joined(&mut out, rows, ", ", |out, row| json(out, &Object(self, row)))?;
                out.extend(b"]}");
            }
            (ResponseFormat::JsonLines, _) => {
                for row in rows {
                    json(&mut out, &Object(self, row))?;
                    out.push(b'\n');
                }
            }
            (ResponseFormat::RecordIo, _) => {
                for row in rows {
                    let fields = self.cells(row).map(|(key, cell)| (key, cell.numbers()));
                    recordio::write_record(fields, &mut out)?;
                }
            }
        }
        if is_wanted() { Ok(out) } else { Err(Error::other("the request was cancelled")) }
    }

    fn first<'a>(&'a self, row: &'a [f32]) -> Cell<'a> {
        self.fields[0].1(self.model, row)
    }

    fn cells<'a>(&'a self, row: &'a [f32]) -> impl Iterator<Item = (&'a str, Cell<'a>)> {
        self.fields.iter().map(|(key, extract)| (key.as_str(), extract(self.model, row)))
    }

    fn csv<'a>(&self, out: &mut Vec<u8>, rows: impl Iterator<Item = &'a [f32]>) -> io::Result<()> {
        let (between, last) = match self.style {
            Style::MultiModel if !self.is_batch => (",", ""),
            Style::Selected if !self.is_batch => ("\n", ""),
            _ => ("\n", "\n"),
        };
        joined(out, rows, between, |out, row| match (self.style, self.first(row)) {
            (Style::Selected, _) => {
                joined(out, self.cells(row), ",", |out, (_, cell)| field(out, &cell))
            }
            (Style::Plain, Cell::Numbers(values)) if !self.is_batch => {
                joined(out, values, ",", |out, &value| number(out, value.into()))
            }
            (Style::Plain, Cell::Number(value)) if !self.is_batch => number(out, value),
            (_, cell @ Cell::Numbers(_)) => as_python(out, &cell),
            (_, cell) => field(out, &cell),
        })?;
        out.write_all(if out.is_empty() { "" } else { last }.as_bytes())
    }
}

/// The fields of one row, in their order.
struct Object<'a>(&'a ResponseWriter<'a>, &'a [f32]);

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.cells(self.1))
    }
}

fn json(out: &mut Vec<u8>, value: &impl Serialize) -> io::Result<()> {
    let mut serializer =
        serde_json::Serializer::with_formatter(out, PythonFormatter { null: "null" });
    Ok(value.serialize(&mut serializer)?)
}

/// Writes a number of plain CSV, which unlike JSON can be infinite.
fn number(out: &mut Vec<u8>, value: f64) -> io::Result<()> {
    write!(out, "{value:?}")
}

/// Writes one CSV field, quoted if necessary.
fn field(out: &mut Vec<u8>, cell: &Cell<'_>) -> io::Result<()> {
    let mut text = Vec::new();
    match cell {
        Cell::Class(Class::Text { name, .. }) => text.extend(name.bytes()),
        _ => as_python(&mut text, cell)?,
    }
    if text.iter().any(|byte| b",\"\r\n".contains(byte)) {
        return write!(out, "\"{}\"", String::from_utf8_lossy(&text).replace('"', "\"\""));
    }
    out.write_all(&text)
}

/// Writes a number or list as Python prints it, which is the form in SageMaker's CSV.
fn as_python(out: &mut Vec<u8>, cell: &Cell<'_>) -> io::Result<()> {
    let mut serializer =
        serde_json::Serializer::with_formatter(out, PythonFormatter { null: "nan" });
    Ok(cell.serialize(&mut serializer)?)
}

/// JSON with a space after each comma and colon, as SageMaker's container writes it.
struct PythonFormatter {
    /// The text for a number that is not finite.
    null: &'static str,
}

impl Formatter for PythonFormatter {
    fn begin_array_value<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        is_first: bool,
    ) -> io::Result<()> {
        out.write_all(if is_first { b"" } else { b", " })
    }

    fn begin_object_key<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        is_first: bool,
    ) -> io::Result<()> {
        self.begin_array_value(out, is_first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }

    fn write_f32<W: Write + ?Sized>(&mut self, out: &mut W, value: f32) -> io::Result<()> {
        self.write_f64(out, value.into())
    }

    fn write_null<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(self.null.as_bytes())
    }
}

fn joined<T>(
    out: &mut Vec<u8>,
    items: impl IntoIterator<Item = T>,
    between: &str,
    write: impl Fn(&mut Vec<u8>, T) -> io::Result<()>,
) -> io::Result<()> {
    items.into_iter().enumerate().try_for_each(|(idx, item)| {
        out.extend(if idx == 0 { "" } else { between }.as_bytes());
        write(out, item)
    })
}
