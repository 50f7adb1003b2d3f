//! The ways in which people write a table's values and names.

mod cells;
mod layout;
mod left_out;
mod mixed;
mod remembered;
mod survival;
mod warnings;

use hedgerow_core::{Dataset, Warnings};
use hedgerow_tables::TableReader;

use crate::read;

fn reader() -> TableReader {
    TableReader::new().label("y").warnings(Warnings::silent())
}

/// A table whose column `x` has these cells, and whose labels are all 0.
fn table(cells: &[&str]) -> String {
    cells.iter().fold("x\ty\n".to_owned(), |text, cell| format!("{text}{cell}\t0\n"))
}

/// The parsed values of column `x` of a [`table`].
fn column(data: &Dataset<'_>) -> Vec<String> {
    crate::rows(data).iter().map(|row| row.trim_end_matches(" -> 0").to_owned()).collect()
}

#[track_caller]
fn warnings_of(reader: TableReader, text: &str) -> Vec<String> {
    let (warnings, take) = Warnings::collected();
    read(&reader.warnings(warnings), text).unwrap();
    take()
}
