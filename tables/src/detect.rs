//! Tells a file's format from its content, and names the forms that are not read.

use encoding_rs::Encoding;
use hedgerow_core::{Error, Result};

use crate::container::encoding;
use crate::{libsvm, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Text,
    Parquet,
    Arrow,
    /// A workbook, if [`check_workbook`] agrees.
    Zip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TextFormat {
    Csv,
    Libsvm,
}

/// How much text is looked at.
const SAMPLE_LEN: usize = 1 << 16;

pub(crate) const ARROW_FILE: &[u8] = b"ARROW1\0\0";
const ARROW_STREAM: &[u8] = b"\xff\xff\xff\xff";

const UTF32: &str = "it is UTF-32 text; save it as UTF-8";
const TWICE: &str = "it is compressed twice; decompress it once first";
/// Binary forms, by the bytes at some offset. Text may start with the same letters.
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
    (0, b"HEDGEROW\x01", "it is a model, where a table was expected"),
];

/// `head` is the file's first bytes, and `told` the encoding that the caller named.
pub(crate) fn detect(head: &[u8], told: Option<&'static Encoding>) -> Result<Format> {
    let is_binary = head.contains(&0);
    // A CSV file may well start with a column named PAR1.
    if head.starts_with(b"PAR1") && (is_binary || head.ends_with(b"PAR1")) {
        return Ok(Format::Parquet);
    }
    if head.starts_with(ARROW_FILE) || head.starts_with(ARROW_STREAM) {
        return Ok(Format::Arrow);
    }
    if head.starts_with(b"PK\x03\x04") {
        return Ok(Format::Zip);
    }
    let has = |at: usize, magic| head.get(at..).is_some_and(|rest| rest.starts_with(magic));
    if let Some((.., problem)) = UNREAD.iter().find(|(at, magic, _)| has(*at, magic)) {
        return Err(Error::data(problem));
    }
    if is_binary && encoding::settled(head, told).is_none() {
        return Err(not_text());
    }
    Ok(Format::Text)
}

/// `text` is the start of a file, in UTF-8.
pub(crate) fn detect_text(text: &[u8]) -> Result<TextFormat> {
    let sample = &text[text::start(text)..text.len().min(SAMPLE_LEN)];
    if sample.contains(&0) {
        return Err(not_text());
    }
    let marks = sample.iter().filter(|byte| !byte.is_ascii_whitespace());
    match marks.take(5).map(u8::to_ascii_lowercase).collect::<Vec<_>>()[..] {
        [b'{', b'"', ..] | [b'[', b'{', ..] | [b'[', b'[', b'-' | b'"' | b'0'..=b'9', ..] => {
            Err(Error::data("it is JSON; save the table as CSV or Parquet"))
        }
        ref start if [&b"<?xml"[..], b"<!doc", b"<html"].contains(&start) => {
            Err(Error::data("it is XML or a web page; save the table as CSV"))
        }
        _ if libsvm::recognises(sample) => Ok(TextFormat::Libsvm),
        _ => Ok(TextFormat::Csv),
    }
}

/// Refuses a zip archive that is not `.xlsx`. The names of its members are never compressed.
pub(crate) fn check_workbook(zip: &[u8]) -> Result<()> {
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
        "it holds zero bytes, as binary files do; expected CSV, LIBSVM, Parquet, Arrow or .xlsx",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_formats_are_told_apart() {
        let format = |text: &str| {
            assert_eq!(detect(text.as_bytes(), None).unwrap(), Format::Text);
            detect_text(text.as_bytes()).unwrap()
        };
        assert_eq!(format("# a comment\n0\n+1 3:0.5 7:1\n"), TextFormat::Libsvm);
        assert_eq!(format("1 qid:3 1:2\n"), TextFormat::Libsvm);
        assert_eq!(format("1,2024-01-05 12:30\n"), TextFormat::Csv);
        assert_eq!(format("PAR1,PAR2\n1,2\n"), TextFormat::Csv);
        assert_eq!(format("[a],[b]\n1,2\n"), TextFormat::Csv);
        assert_eq!(format("1\n2\n"), TextFormat::Csv);
    }
}
