//! Detects a file's format from its content, and explains the formats that are not supported.

use encoding_rs::Encoding;
use hedgerow_core::{Error, Result};

use super::{arff, libsvm};
use crate::io::{encoding, text};
use crate::options::Format;

/// The number of bytes that detection looks at.
const SAMPLE_LEN: usize = 1 << 16;

pub(super) const ARROW_FILE: &[u8] = b"ARROW1\0\0";
const ARROW_STREAM: &[u8] = b"\xff\xff\xff\xff";

const UTF32: &str = "it is UTF-32 text; save it as UTF-8";
const MODEL: &str = "it is a model, where a table was expected";
const TWICE: &str = "it is compressed twice, or is a compressed request; decompress it first";
/// Unsupported binary formats: an offset, the magic bytes there, and the error. Each magic is long
/// enough that text which starts with the same letters does not match.
const UNREAD: &[(usize, &[u8], &str)] = &[
    (0, b"\xff\xfe\0\0", UTF32),
    (0, b"\0\0\xfe\xff", UTF32),
    (0, b"\x1f\x8b", TWICE),
    (0, b"\x28\xb5\x2f\xfd", TWICE),
    (0, b"\xfd7zXZ", "it is compressed with xz; decompress it, or use gzip or zstd"),
    (4, b"1AY&SY", "it is compressed with bzip2; decompress it, or use gzip or zstd"),
    (0, b"\x04\x22\x4d\x18", "it is compressed with lz4; decompress it, or use gzip or zstd"),
    (0, b"7z\xbc\xaf", "it is a 7z archive; unpack it first"),
    (257, b"ustar\0", "it is a tar archive; unpack it, and name the folder"),
    (257, b"ustar  \0", "it is a tar archive; unpack it, and name the folder"),
    (
        0,
        b"\xd0\xcf\x11\xe0",
        "it is an .xls workbook, or one with a password; save it as plain .xlsx",
    ),
    (0, b"FEA1\0", "it is Feather version 1; save it as version 2"),
    (0, b"SQLite format 3\0", "it is an SQLite database; save the table as CSV"),
    (0, b"\x93NUMPY", "it is a NumPy array; save it as CSV or Parquet"),
    (0, b"HEDGEROW\x02", MODEL),
    (0, b"HEDGEROW\x01", MODEL),
];

impl Format {
    /// Detects the format of a table from its bytes. Text in no other format is CSV.
    pub fn detect(bytes: &[u8]) -> Result<Self> {
        binary_format(&bytes[..bytes.len().min(SAMPLE_LEN)], None)?
            .map_or_else(|| text_format(bytes), Ok)
    }
}

/// Detects a binary format from a file's first bytes, or returns `None` for text. `declared` is the
/// encoding that the caller named.
pub(super) fn binary_format(
    head: &[u8],
    declared: Option<&'static Encoding>,
) -> Result<Option<Format>> {
    let is_binary = head.contains(&0);
    // A CSV file may well start with a column named PAR1.
    if head.starts_with(b"PAR1") && (is_binary || head.ends_with(b"PAR1")) {
        return Ok(Some(Format::Parquet));
    }
    if head.starts_with(b"PARE") && is_binary {
        return Err(Error::data("it is an encrypted Parquet file; decrypt it first"));
    }
    if head.starts_with(ARROW_FILE) || head.starts_with(ARROW_STREAM) {
        return Ok(Some(Format::Arrow));
    }
    if head.starts_with(b"PK\x03\x04") {
        return Ok(Some(Format::Xlsx));
    }
    let has = |at: usize, magic| head.get(at..).is_some_and(|rest| rest.starts_with(magic));
    if let Some((.., problem)) = UNREAD.iter().find(|(at, magic, _)| has(*at, magic)) {
        return Err(Error::data(problem));
    }
    if is_binary && encoding::stated(head, declared).is_none() {
        return Err(not_text());
    }
    Ok(None)
}

/// Detects a text format from the start of a file, which must be UTF-8.
pub(super) fn text_format(text: &[u8]) -> Result<Format> {
    let sample = &text[text::start(text)..text.len().min(SAMPLE_LEN)];
    if sample.contains(&0) {
        return Err(not_text());
    }
    let marks = sample.iter().filter(|byte| !byte.is_ascii_whitespace());
    match marks.take(5).map(u8::to_ascii_lowercase).collect::<Vec<_>>()[..] {
        [b'{', b'"', ..] | [b'[', b'{', ..] | [b'[', b'[', b'-' | b'"' | b'0'..=b'9', ..] => {
            Ok(Format::Json)
        }
        ref start if [&b"<?xml"[..], b"<!doc", b"<html"].contains(&start) => {
            Err(Error::data("it is XML or a web page; save the table as CSV"))
        }
        _ if arff::recognises(sample) => Ok(Format::Arff),
        _ if libsvm::recognises(sample) => Ok(Format::Libsvm),
        _ => Ok(Format::Csv),
    }
}

/// Refuses a zip archive that is not `.xlsx`. A zip's member names are uncompressed, so a search
/// finds them.
pub(super) fn check_workbook(zip: &[u8]) -> Result<()> {
    let has = |name: &str| memchr::memmem::find(zip, name.as_bytes()).is_some();
    Err(Error::data(if has("xl/workbook.bin") {
        "it is an .xlsb workbook; save it as .xlsx"
    } else if has("xl/workbook") || has("xl/worksheets") {
        return Ok(());
    } else if has("application/vnd.oasis.opendocument") {
        "it is an OpenDocument (.ods) file; save it as .xlsx or CSV"
    } else {
        "it is a zip archive, and no .xlsx workbook; unpack it first"
    }))
}

fn not_text() -> Error {
    Error::data(
        "it holds zero bytes, as binary files do; expected text, Parquet, Arrow or .xlsx. If it is \
         UTF-16 with no byte-order mark, pass --encoding utf-16le or --encoding utf-16be",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_formats_are_told_apart() {
        let format = |text: &str| Format::detect(text.as_bytes()).unwrap();
        assert_eq!(format("% note\n@RELATION a\n"), Format::Arff);
        assert_eq!(format(" [ {\"a\": 1}]"), Format::Json);
        assert_eq!(format("# a comment\n0\n+1 3:0.5 7:1\n"), Format::Libsvm);
        assert_eq!(format("1 qid:3 1:2\n"), Format::Libsvm);
        assert_eq!(format("1,2024-01-05 12:30\n"), Format::Csv);
        assert_eq!(format("PAR1,PAR2\n1,2\n"), Format::Csv);
        assert_eq!(format("[a],[b]\n1,2\n"), Format::Csv);
        assert_eq!(format("1\n2\n"), Format::Csv);
    }
}
