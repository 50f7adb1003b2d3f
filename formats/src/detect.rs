//! Tells a file's format from its content, and names the forms that are not read.

use hedgerow_core::{Error, Result};

use crate::{libsvm, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Csv,
    Parquet,
    Libsvm,
}

/// How much of a file is looked at.
const SAMPLE_LEN: usize = 1 << 16;

const UTF16: &str = "it is UTF-16 or UTF-32 text; save it as UTF-8";
const UNREAD: &[(&[u8], &str)] = &[
    (b"\xff\xfe", UTF16),
    (b"\xfe\xff", UTF16),
    (b"\x1f\x8b", "it is compressed with gzip; decompress it first"),
    (b"\x28\xb5\x2f\xfd", "it is compressed with zstd; decompress it first"),
    (b"\xfd7zXZ", "it is compressed with xz; decompress it first"),
    (b"PK\x03\x04", "it is a spreadsheet or a zip archive; save the table as CSV"),
    (b"\xd0\xcf\x11\xe0", "it is a spreadsheet; save the table as CSV"),
    (b"ARROW1\0", "it is an Arrow file; save the table as Parquet"),
    (b"HEDGEROW\x01", "it is a model, where a table was expected"),
    (b"{\"", "it is JSON; save the table as CSV or Parquet"),
    (b"[{", "it is JSON; save the table as CSV or Parquet"),
];

pub(crate) fn detect(bytes: &[u8]) -> Result<Format> {
    let sample = &bytes[text::start(bytes)..bytes.len().min(SAMPLE_LEN)];
    let is_binary = sample.contains(&0);
    // A CSV file may well start with a column named PAR1.
    if bytes.starts_with(b"PAR1") && (is_binary || bytes.ends_with(b"PAR1")) {
        return Ok(Format::Parquet);
    }
    if let Some((_, problem)) = UNREAD.iter().find(|(magic, _)| sample.starts_with(magic)) {
        return Err(Error::data(problem));
    }
    if is_binary {
        return Err(Error::data(
            "it holds zero bytes, as binary files and UTF-16 do; expected Parquet, or CSV or \
             LIBSVM in UTF-8",
        ));
    }
    Ok(if libsvm::recognises(sample) { Format::Libsvm } else { Format::Csv })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_formats_are_told_apart() {
        let format = |text: &str| detect(text.as_bytes()).unwrap();
        assert_eq!(format("# a comment\n0\n+1 3:0.5 7:1\n"), Format::Libsvm);
        assert_eq!(format("1 qid:3 1:2\n"), Format::Libsvm);
        assert_eq!(format("1,2024-01-05 12:30\n"), Format::Csv);
        assert_eq!(format("PAR1,PAR2\n1,2\n"), Format::Csv);
        assert_eq!(format("1\n2\n"), Format::Csv);
    }
}
