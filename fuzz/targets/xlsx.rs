//! Fuzzes workbooks. A mutated zip archive is seldom valid, so an input that is a sheet's XML is
//! put into a valid one.

#![no_main]

use std::io::{Cursor, Write};

use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

const BOOK: &[u8] = include_bytes!("../../tables/tests/data/trees.xlsx");
const SHEET: &str = "xl/worksheets/sheet1.xml";

fn with_sheet(xml: &[u8]) -> ZipResult<Vec<u8>> {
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

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"PK") {
        hedgerow_fuzz::tables::exercise(bytes);
    } else if bytes.starts_with(b"<worksheet") {
        hedgerow_fuzz::tables::exercise(&with_sheet(bytes).unwrap());
    }
});
