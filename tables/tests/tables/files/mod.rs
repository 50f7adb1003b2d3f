//! File formats, compression, encodings and folders.

mod claims;
mod compression;
mod encodings;
mod folders;
mod side_files;
#[cfg(all(feature = "arrow", feature = "parquet"))]
mod typed;
#[cfg(feature = "xlsx")]
mod workbooks;
mod zeros;

use std::path::Path;

use hedgerow_core::data::Schema;
use hedgerow_core::{Dataset, Warnings};
use hedgerow_tables::{Purpose, TableReader};

use crate::{assert_refused, read, rows};

const CLEAN: &str = "y,größe,soil\n0,1.5,Löß\n1,2,clay – €\n";

fn reader() -> TableReader {
    TableReader::new().label("y").warnings(Warnings::silent())
}

/// A folder that holds these files.
fn folder(files: &[(&str, impl AsRef<[u8]>)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    folder
}

/// Reads for prediction in memory, in pages and in batches, checks that all agree, and returns the
/// rows or the error.
#[track_caller]
fn both_ways(reader: &TableReader, schema: &Schema, path: &Path) -> Result<Vec<String>, String> {
    let whole = reader.read_for(Purpose::Prediction, schema, &[path]);
    let whole = whole.map(|data| rows(&data)).map_err(|error| error.to_string());
    let paged = reader.clone().memory_limit(1).read_for(Purpose::Prediction, schema, &[path]);
    assert_eq!(paged.map(|data| rows(&data)).map_err(|error| error.to_string()), whole);
    let batches = reader.batches(schema, path, 1).and_then(Iterator::collect);
    let batched = batches.map(|all: Vec<Dataset>| all.iter().flat_map(rows).collect());
    assert_eq!(batched.map_err(|error| error.to_string()), whole);
    whole
}

/// Checks that `path` is the table `clean`, for training, in pages, for prediction and in batches.
#[track_caller]
fn assert_path_reads_as(reader: &TableReader, path: &Path, clean: &Dataset<'_>) {
    for reader in [reader, &reader.clone().memory_limit(1)] {
        let data = reader.read(&[path]).unwrap();
        assert_eq!((rows(&data), data.schema()), (rows(clean), clean.schema()));
    }
    let unlabelled = |row: String| row.split(" -> ").next().unwrap().to_owned();
    let features: Vec<_> = rows(clean).into_iter().map(unlabelled).collect();
    assert_eq!(both_ways(reader, clean.schema(), path).unwrap(), features);
}

#[track_caller]
fn assert_reads_as(reader: &TableReader, content: impl AsRef<[u8]>, clean: &Dataset<'_>) {
    assert_path_reads_as(reader, &folder(&[("t", content)]).path().join("t"), clean);
}

/// The error for this content, read whole or in batches for a model of the table `like`.
#[track_caller]
fn refusal(reader: &TableReader, content: impl AsRef<[u8]>, like: &Dataset<'_>) -> String {
    both_ways(reader, like.schema(), &folder(&[("t", content)]).path().join("t")).unwrap_err()
}

fn clean() -> Dataset<'static> {
    read(&reader(), CLEAN).unwrap()
}

#[test]
fn what_is_not_read_is_named() {
    let tar = [&[b'a'; 257][..], b"ustar\x0000"].concat();
    for (content, name) in [
        (&b"\xfd7zXZ\0"[..], "xz"),
        (b"BZh91AY&SY", "bzip2"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", ".xls"),
        (b"PK\x03\x04 mimetypeapplication/vnd.oasis.opendocument.spreadsheet", ".ods"),
        (b"PK\x03\x04 table.csv", "zip archive"),
        (b"PK\x03\x04 xl/workbook.bin", ".xlsb"),
        (b"PARE\x15\0", "encrypted Parquet"),
        (&tar, "tar archive"),
        (b"[[1, 2]]", "expected JSON records"),
        (b"<!DOCTYPE html>", "web page"),
        (b"\xff\xfe\0\0y\0\0\0", "UTF-32"),
        (b"\x01\x02\0\0\x03", "zero bytes"),
    ] {
        assert_refused(read(&reader(), content), &[name]);
        assert!(refusal(&reader(), content, &clean()).contains(name));
    }
}

#[test]
fn an_option_that_a_file_has_no_use_for_says_so() {
    let (warnings, take) = Warnings::collected();
    read(&reader().sheet("Data").warnings(warnings), CLEAN).unwrap();
    assert!(take().iter().any(|warning| warning.starts_with("--sheet is unused")));
}

#[test]
fn a_build_without_a_format_names_its_feature() {
    for (is_built, content, feature) in [
        (cfg!(feature = "arrow"), &b"ARROW1\0\0"[..], "`arrow`"),
        (cfg!(feature = "parquet"), b"PAR1\0", "`parquet`"),
        (cfg!(feature = "xlsx"), b"PK\x03\x04 xl/workbook.xml", "`xlsx`"),
    ] {
        assert_refused(read(&reader(), content), &[if is_built { "damaged" } else { feature }]);
    }
}
