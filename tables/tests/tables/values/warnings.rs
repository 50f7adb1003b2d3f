//! Columns and rows that are read, but with a warning.

use super::{reader, table, warnings_of};
use crate::{assert_refused, read};

fn table_of(cell: impl Fn(usize) -> String) -> String {
    let cells: Vec<String> = (0..30).map(cell).collect();
    table(&cells.iter().map(String::as_str).collect::<Vec<_>>())
}

#[track_caller]
fn assert_warned(text: &str, part: &str) {
    let warnings = warnings_of(reader(), text);
    assert!(matches!(&warnings[..], [only] if only.contains(part)), "{warnings:?}");
}

#[test]
fn row_ids_draw_a_warning() {
    let ids: [fn(usize) -> String; 3] = [
        |row| (row * row).to_string(),
        |row| (900 - row).to_string(),
        |row| (row * 7 % 30).to_string(),
    ];
    for id in ids {
        assert_warned(&table_of(id), "row id");
        assert_warned(&table_of(id), "--ignore \"x\"");
    }
    for name in ["id", "PassengerId", "Order No.", "Unnamed: 0"] {
        assert_warned(&format!("{name},y\n17,0\n5,1\n9,0\n"), "row id");
    }
    let others: [fn(usize) -> String; 4] = [
        |row| (row / 2 * 5).to_string(),
        |row| (row * 7 % 30 * 11).to_string(),
        |row| format!("{row}.5"),
        |row| format!("2024-01-{}", row + 1),
    ];
    for text in
        others.map(table_of).into_iter().chain(["shop_id,paid,y\n1,9,0\n7,2,1\n1,5,1".into()])
    {
        assert_eq!(warnings_of(reader(), &text), [""; 0], "{text}");
    }
}

#[test]
fn timestamps_too_far_apart_for_an_origin_draw_a_warning() {
    assert_warned(&table(&["2020-01-01 10:00:01", "2024-01-01 10:00:02"]), "only to 128 seconds");
}

#[test]
fn units_and_empty_columns_draw_a_warning_or_an_error() {
    assert_warned(&table(&["", "NA"]), "has no values");
    assert_warned(&table(&["36 months", "60 months"]), "unit \"months\"");
    assert_refused(read(&reader(), table_of(|row| format!("{row}.5 kg"))), &["line 2", "unit"]);
    assert_refused(read(&reader(), table(&["kg", "1.5", "2.5"])), &["line 2", "holds units"]);
}
