//! `.xlsx`, as openpyxl writes it.

use hedgerow_core::Warnings;

use super::{assert_reads_as, reader};
use crate::{assert_refused, read, rows};

const BOOK: &[u8] = include_bytes!("../../data/trees.xlsx");

#[test]
fn the_first_sheet_with_a_table_is_read_as_its_csv() {
    let (warnings, take) = Warnings::collected();
    let reader = reader().label("tree");
    let clean = read(&reader, include_bytes!("../../data/trees.csv")).unwrap();
    assert_reads_as(&reader.clone().warnings(warnings), BOOK, &clean);
    assert!(take().iter().any(|warning| warning.contains("\"Trees\" is read, and not \"Stray\"")));
    for sheet in ["trees", "1"] {
        assert_reads_as(&reader.clone().sheet(sheet), BOOK, &clean);
    }
}

#[test]
fn messages_name_sheets_and_their_rows() {
    assert_refused(read(&reader().sheet("Stray"), BOOK), &["row 5", "\"oops\""]);
    assert_refused(read(&reader().sheet("Shrubs"), BOOK), &["\"Shrubs\"", "\"Notes\", \"Trees\""]);
    assert_refused(read(&reader().sheet("Strewn").header(false), BOOK), &["100 cells", "16384"]);
    assert_refused(read(&reader(), &BOOK[..BOOK.len() - 30]), &["damaged or cut short"]);
}

#[test]
fn a_number_stays_what_it_is_beside_text_with_decimal_commas() {
    let data = read(&reader().sheet("Commas"), BOOK).unwrap();
    assert_eq!(rows(&data), ["1.234 1.5 -> 0", "5.678 1234.5 -> 1"]);
}
