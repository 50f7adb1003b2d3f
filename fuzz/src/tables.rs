//! The targets for tables: read the input for training, and then for prediction both whole and in
//! batches.

use std::io::{Cursor, Write};
use std::path::Path;
use std::sync::LazyLock;

use flate2::write::GzEncoder;
use hedgerow::formats::{Format, Purpose, TableReader};
use hedgerow::plugin::AlignedFeatures;
use hedgerow::{Categories, Dataset, Result, Schema, Warnings, threads};
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// Only this many features and rows are compared, since a small valid file may have too many to
/// list in time.
const MAX_FEATURES: usize = 1 << 8;
const MAX_ROWS: usize = 1 << 10;

/// The schema of most seed files. It lets an input that cannot be trained on still be read for
/// prediction.
static TREES: LazyLock<Schema> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tables/tests/data/trees-gzip.parquet");
    reader().read(&[path]).unwrap().schema().clone()
});

fn reader() -> TableReader {
    TableReader::new().label("0").warnings(Warnings::silent())
}

pub(crate) fn of_format(format: Format, bytes: &[u8]) {
    exercise(&reader().format(format), bytes);
}

/// Text in any encoding, whose format and delimiter are detected.
pub(crate) fn any_text(bytes: &[u8]) {
    if !matches!(Format::detect(bytes), Ok(Format::Parquet | Format::Arrow | Format::Xlsx)) {
        exercise(&reader(), bytes);
    }
}

pub(crate) fn spaces(bytes: &[u8]) {
    exercise(&reader().format(Format::Csv).delimiter(' '), bytes);
}

/// A mutated stream seldom decompresses, so other input is compressed here, in two members. It must
/// then read as it does plain.
pub(crate) fn compressed(bytes: &[u8]) {
    let plain = exercise(&reader(), bytes);
    if let [0x1f, 0x8b, ..] | [0x28, 0xb5, ..] | [_, 0x2a, 0x4d, 0x18, ..] = bytes {
        return;
    }
    let compress = |member: &[u8]| {
        let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        match bytes.len() % 2 {
            0 => gzip.write_all(member).and_then(|()| gzip.finish()).unwrap(),
            _ => zstd::bulk::compress(member, 1).unwrap(),
        }
    };
    let members = <[_; 2]>::from(bytes.split_at(bytes.len() / 3)).map(compress);
    assert_eq!(exercise(&reader(), &members.concat()), plain);
}

/// A mutated zip archive is seldom valid, so an input that is a sheet's XML is put into a valid one.
pub(crate) fn workbook(bytes: &[u8]) {
    if bytes.starts_with(b"PK") {
        exercise(&reader(), bytes);
    } else if bytes.starts_with(b"<worksheet") {
        exercise(&reader(), &with_sheet(bytes).unwrap());
    }
}

fn with_sheet(xml: &[u8]) -> ZipResult<Vec<u8>> {
    const BOOK: &[u8] = include_bytes!("../../tables/tests/data/trees.xlsx");
    const SHEET: &str = "xl/worksheets/sheet1.xml";
    let mut book = ZipArchive::new(Cursor::new(BOOK))?;
    let mut out = ZipWriter::new(Cursor::new(Vec::new()));
    let replaced = book.index_for_name(SHEET);
    for idx in (0..book.len()).filter(|&idx| Some(idx) != replaced) {
        out.raw_copy_file(book.by_index_raw(idx)?)?;
    }
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    out.start_file(SHEET, stored)?;
    out.write_all(xml)?;
    Ok(out.finish()?.into_inner())
}

/// A request's body, for a model with no feature names and for one with names and categories.
pub(crate) fn request(bytes: &[u8]) {
    let soils = Categories::Named(vec!["NA".to_owned(), "clay".to_owned()]);
    let names = ["height", "soil", "width"].map(String::from).to_vec();
    let named = Schema::numeric(3).with_feature_names(Some(names));
    for schema in [Schema::numeric(3), named.with_categorical([(1, soils)].into())] {
        for format in [Format::Csv, Format::Json, Format::Libsvm, Format::RecordIo] {
            let reader = TableReader::new().format(format).warnings(Warnings::silent());
            if let Ok(data) = reader.read_bytes_for(&schema, "request", bytes.to_vec().into()) {
                assert!(data.n_features() >= schema.n_features());
            }
        }
    }
}

/// A SageMaker training channel, in each of its formats.
pub(crate) fn channel(bytes: &[u8]) {
    with_file(bytes, |path| {
        for format in [Format::Csv, Format::Libsvm, Format::Parquet, Format::RecordIo] {
            let reader = TableReader::numbers_only().format(format).warnings(Warnings::silent());
            drop(reader.read(&[path]));
        }
    });
}

fn with_file<T: Send>(bytes: &[u8], read: impl FnOnce(&Path) -> T + Send) -> T {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    threads::install(1, || Ok(read(file.path()))).unwrap()
}

/// Returns the cells that prediction reads, if the input can be read.
fn exercise(reader: &TableReader, bytes: &[u8]) -> Option<Vec<String>> {
    with_file(bytes, |path| {
        let trained = (reader.read(&[path]))
            .or_else(|_| reader.clone().ignore("list").read(&[path]))
            .or_else(|_| reader.clone().header(false).read(&[path]));
        let schema = trained.map_or_else(|_| TREES.clone(), |data| data.schema().clone());
        let whole = reader.read_for(Purpose::Prediction, &schema, &[path]).map(|data| vec![data]);
        let batches = reader.batches(&schema, path, 1 + bytes.len() % 5);
        let batches: Result<Vec<_>> = batches.and_then(|all| all.take(MAX_ROWS + 1).collect());
        if batches.iter().flatten().map(Dataset::n_rows).sum::<usize>() > MAX_ROWS {
            return None;
        }
        let rows = |parts: &Result<Vec<Dataset<'_>>>| -> Option<Vec<_>> {
            Some(parts.as_ref().ok()?.iter().flat_map(|part| cells(part, &schema)).collect())
        };
        let all = rows(&whole);
        assert_eq!(all, rows(&batches), "{:?}, {:?}", whole.err(), batches.err());
        all
    })
}

/// The value of each of the model's features in each row, with categories by name.
fn cells(data: &Dataset<'_>, schema: &Schema) -> Vec<String> {
    let width = schema.n_features().min(MAX_FEATURES);
    let features = AlignedFeatures::as_is(data);
    let selection = features.select(&(0..width as u32).collect::<Vec<_>>());
    let show = |(idx, &value): (usize, &f32)| match data.schema().categories(idx % width) {
        Some(Categories::Named(names)) if !value.is_nan() => names[value as usize].clone(),
        _ if value.is_nan() => String::new(),
        _ => value.to_string(),
    };
    selection.reader().read(0..data.n_rows()).iter().enumerate().map(show).collect()
}
