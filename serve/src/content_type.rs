//! The media types of requests, answers and SageMaker's channels.

use mime::Mime;

/// SageMaker's short names for media types.
const SHORT_NAMES: [(&str, &str); 4] = [
    ("csv", "text/csv"),
    ("libsvm", "text/libsvm"),
    ("parquet", "application/x-parquet"),
    ("recordio-protobuf", "application/x-recordio-protobuf"),
];

/// The media type that `text` spells, in full or by a short name.
pub(crate) fn media_type(text: &str) -> Option<Mime> {
    // HTTP allows spaces around a semicolon, and an empty parameter. `mime` does not.
    let mut parts: Vec<&str> =
        text.split(';').map(str::trim).filter(|part| !part.is_empty()).collect();
    let name = parts.first_mut()?;
    if let Some((_, full)) = SHORT_NAMES.iter().find(|(short, _)| short.eq_ignore_ascii_case(name))
    {
        *name = full;
    }
    parts.join(";").parse().ok()
}
