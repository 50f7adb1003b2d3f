//! Parses the media types of requests, responses and SageMaker's channels.

use hedgerow::formats::{Format, recordio};
use mime::Mime;

/// SageMaker's short names for media types.
const SHORT_NAMES: [(&str, &str); 4] = [
    ("csv", "text/csv"),
    ("libsvm", "text/libsvm"),
    ("parquet", "application/x-parquet"),
    ("recordio-protobuf", recordio::CONTENT_TYPE),
];

/// The `Content-Type` of a table.
#[derive(Clone, Debug)]
pub struct ContentType {
    format: Format,
    media_type: Mime,
}

impl ContentType {
    /// Parses text such as `text/csv; charset=utf-8` or `csv`. Returns `None` unless it is a table
    /// format.
    pub fn parse(text: &str) -> Option<Self> {
        let media_type = media_type(text)?;
        let format = match media_type.essence_str() {
            "text/csv" => Format::Csv,
            "text/libsvm" | "text/x-libsvm" => Format::Libsvm,
            "application/json" | "application/jsonlines" => Format::Json,
            "application/x-parquet" => Format::Parquet,
            recordio::CONTENT_TYPE => Format::RecordIo,
            _ => return None,
        };
        Some(Self { format, media_type })
    }

    /// The table's format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The value of a parameter, such as `label_size`.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.media_type.get_param(name).map(|value| value.as_str())
    }
}

/// Parses a media type, given in full or by one of SageMaker's short names.
pub(crate) fn media_type(text: &str) -> Option<Mime> {
    // Clients put spaces around semicolons and equals signs, which `mime` refuses.
    let text = text.replace([' ', '\t'], "");
    let (name, parameters) = text.split_at(text.find(';').unwrap_or(text.len()));
    let full = SHORT_NAMES.iter().find(|(short, _)| short.eq_ignore_ascii_case(name));
    [full.map_or(name, |(_, full)| full), parameters].concat().parse().ok()
}
