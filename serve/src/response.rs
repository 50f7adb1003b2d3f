//! Predictions as the body that a request accepts.
//!
//! A number is the 32-bit result widened to 64 bits, in the fewest digits that read back as that.

use std::fmt::{self, Write};

use axum::http::StatusCode;
use hedgerow::Model;
use hedgerow::formats::bare::recordio;
use hedgerow::ndarray::Array2;
use serde_json::Value;

use crate::refusal::{Outcome, Refusal};
use crate::request::essence;
use crate::selection::{Cell, Field};

/// Which of SageMaker's conventions an answer follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Plain,
    Selected,
    /// That of the routes for many models.
    Terse,
}

#[derive(Clone, Copy)]
pub(crate) enum Media {
    Csv,
    Json,
    JsonLines,
    RecordIo,
}

const MEDIA: [(&str, Media); 5] = [
    ("text/csv", Media::Csv),
    ("csv", Media::Csv),
    ("application/json", Media::Json),
    ("application/jsonlines", Media::JsonLines),
    (recordio::CONTENT_TYPE, Media::RecordIo),
];

/// The first of the types in `accept` that `style` has, and its name.
pub(crate) fn negotiate(
    accept: &str,
    default: Option<&str>,
    style: Style,
) -> Outcome<(&'static str, Media)> {
    let (offered, own_default, status) = match style {
        Style::Terse => (&MEDIA[..3], "application/json", StatusCode::UNSUPPORTED_MEDIA_TYPE),
        _ => (&MEDIA[..], "text/csv", StatusCode::NOT_ACCEPTABLE),
    };
    let find = |item: &str| {
        let wanted = match essence(item) {
            any if any.is_empty() || any == "*/*" => essence(default.unwrap_or(own_default)),
            wanted => wanted,
        };
        offered.iter().copied().find(|(name, _)| *name == wanted)
    };
    accept.split(',').find_map(find).ok_or_else(|| {
        let names: Vec<&str> =
            offered.iter().map(|(name, _)| *name).filter(|name| name.contains('/')).collect();
        Refusal::new(status, format!("Accept is {accept:?}; expected one of {}", names.join(", ")))
    })
}

pub(crate) struct Answer<'a> {
    pub(crate) model: &'a Model,
    pub(crate) values: &'a Array2<f32>,
    /// At least one. The plain styles have only the first, except in JSON objects.
    pub(crate) fields: Vec<Field>,
    pub(crate) style: Style,
    pub(crate) is_batch: bool,
}

impl Answer<'_> {
    pub(crate) fn write(&self, media: Media) -> hedgerow::Result<Vec<u8>> {
        let values = self.values.as_standard_layout();
        let rows = values.as_slice().unwrap_or_default().chunks(values.ncols().max(1));
        let mut text = String::new();
        let written = match (media, self.style) {
            (Media::RecordIo, _) => return self.records(rows),
            (Media::Csv, _) => self.csv(&mut text, rows),
            (Media::Json, Style::Terse) => {
                list(&mut text, rows, |out, row| self.first(row).json(out))
            }
            (Media::Json, _) => {
                text += "{\"predictions\": ";
                list(&mut text, rows, |out, row| self.object(out, row)).map(|()| text.push('}'))
            }
            (Media::JsonLines, _) => rows
                .into_iter()
                .try_for_each(|row| self.object(&mut text, row).map(|()| text.push('\n'))),
        };
        written.map_err(hedgerow::Error::other).map(|()| text.into_bytes())
    }

    fn first<'a>(&'a self, row: &'a [f32]) -> Cell<'a> {
        self.fields[0].1(self.model, row)
    }

    fn cells<'a>(&'a self, row: &'a [f32]) -> impl Iterator<Item = (&'a str, Cell<'a>)> {
        self.fields.iter().map(|(key, make)| (key.as_str(), make(self.model, row)))
    }

    fn csv<'a>(&self, out: &mut String, rows: impl Iterator<Item = &'a [f32]>) -> fmt::Result {
        let (between, last) = match self.style {
            Style::Terse if !self.is_batch => (",", ""),
            Style::Selected if !self.is_batch => ("\n", ""),
            _ => ("\n", "\n"),
        };
        joined(out, rows, between, |out, row| match self.style {
            Style::Selected => joined(out, self.cells(row), ",", |out, (_, cell)| {
                let quote =
                    if matches!(cell, Cell::Number(_) | Cell::Label(_)) { "" } else { "\"" };
                out.push_str(quote);
                cell.text(out, "nan").map(|()| out.push_str(quote))
            }),
            Style::Plain if !self.is_batch => {
                joined(out, row, ",", |out, &x| write!(out, "{:?}", f64::from(x)))
            }
            _ => self.first(row).text(out, "nan"),
        })?;
        out.write_str(if out.is_empty() { "" } else { last })
    }

    fn object(&self, out: &mut String, row: &[f32]) -> fmt::Result {
        out.push('{');
        joined(out, self.cells(row), ", ", |out, (key, cell)| {
            write!(out, "{}: ", Value::from(key))?;
            cell.json(out)
        })?;
        out.write_char('}')
    }

    fn records<'a>(&self, rows: impl Iterator<Item = &'a [f32]>) -> hedgerow::Result<Vec<u8>> {
        let mut out = Vec::new();
        for row in rows {
            let fields = self.cells(row).filter_map(|(key, cell)| Some((key, cell.numbers()?)));
            recordio::write_record(fields, &mut out)?;
        }
        Ok(out)
    }
}

impl Cell<'_> {
    fn json(&self, out: &mut String) -> fmt::Result {
        self.text(out, "null")
    }

    /// As JSON, with `undefined` for a number that it cannot hold.
    fn text(&self, out: &mut String, undefined: &str) -> fmt::Result {
        let number = |out: &mut String, number: f64| match number.is_finite() {
            true => write!(out, "{number:?}"),
            false => out.write_str(undefined),
        };
        match *self {
            Self::Number(value) => number(out, value),
            Self::Numbers(values) => list(out, values.iter().map(|&value| value.into()), number),
            Self::Pair(values) => list(out, values, number),
            Self::Label(label) => write!(out, "{label}"),
            Self::Labels(n_classes) => list(out, 0..n_classes, |out, label| write!(out, "{label}")),
            Self::Text(text) => write!(out, "{}", Value::from(text)),
        }
    }

    fn numbers(&self) -> Option<Vec<f32>> {
        Some(match *self {
            Self::Number(value) => vec![value as f32],
            Self::Numbers(values) => values.to_vec(),
            Self::Pair(values) => values.map(|value| value as f32).to_vec(),
            Self::Label(label) => vec![label as f32],
            Self::Labels(n_classes) => (0..n_classes).map(|label| label as f32).collect(),
            Self::Text(_) => return None,
        })
    }
}

fn list<T>(
    out: &mut String,
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut String, T) -> fmt::Result,
) -> fmt::Result {
    out.push('[');
    joined(out, items, ", ", write)?;
    out.write_char(']')
}

fn joined<T>(
    out: &mut String,
    items: impl IntoIterator<Item = T>,
    between: &str,
    write: impl Fn(&mut String, T) -> fmt::Result,
) -> fmt::Result {
    items.into_iter().enumerate().try_for_each(|(idx, item)| {
        out.push_str(if idx == 0 { "" } else { between });
        write(out, item)
    })
}
