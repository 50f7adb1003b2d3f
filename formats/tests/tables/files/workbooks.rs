//! `.xlsx`, as openpyxl writes it.

use super::reader;
use crate::{assert_refused, read};

const BOOK: &[u8] = include_bytes!("../../data/trees.xlsx");

#[test]
fn messages_name_sheets_and_their_rows() {
    assert_refused(read(&reader().sheet("Stray"), BOOK), &["row 5", "\"oops\""]);
    assert_refused(read(&reader().sheet("Shrubs"), BOOK), &["\"Shrubs\"", "\"Notes\", \"Trees\""]);
    assert_refused(read(&reader().sheet("Strewn").header(false), BOOK), &["100 cells", "16384"]);
    assert_refused(read(&reader(), &BOOK[..BOOK.len() - 30]), &["damaged or cut short"]);
}
