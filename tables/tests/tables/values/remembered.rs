//! A schema remembers each column's notation, so that ambiguous cells in a later file are read as
//! in training.

use hedgerow_core::data::{DateOrder, DecimalMark, Schema};
use hedgerow_tables::{Purpose, TableReader};

use super::{reader, table};
use crate::batches::read_both_ways;
use crate::{read, rows, with_files};

fn schema(reader: &TableReader, text: &str) -> Schema {
    read(reader, text).unwrap().schema().clone()
}

/// The rows of `text`, or the error, for a model that was trained on these cells.
#[track_caller]
fn predicted(training: &[&str], text: &str) -> String {
    let (rows, _) = read_both_ways(&schema(&reader(), &table(training)), text);
    rows.map_or_else(|message| message, |rows| rows.join("|"))
}

#[test]
fn unambiguous_forms_give_the_schema_of_the_clean_file() {
    let clean = schema(&reader(), &table(&["1", "0"]));
    for cells in [["yes", "no"], ["$1.50", "(7)"], ["1 234", "−3"], ["n/a", "1.234"]] {
        assert_eq!(schema(&reader(), &table(&cells)), clean, "{cells:?}");
    }
    let text = "a;b;c;d;y\n1.234,5;5%;13/01/2024;7;0,5\n";
    let shown = |(name, reading)| format!("{name}: {reading}");
    let expected = [
        "a: written as 1.234,5",
        "b: percentages, as fractions",
        "c: dates, as days since 1970; written as day/month/year",
        "y: written as 1234,5",
    ];
    assert_eq!(schema(&reader(), text).readings().iter().map(shown).collect::<Vec<_>>(), expected);
}

#[test]
fn one_row_is_read_as_in_training() {
    assert_eq!(predicted(&["1.234,5"], "x\n1.234\n"), "1234");
    assert_eq!(predicted(&["2,5"], "x\n1,234\n"), "1.234");
    assert_eq!(predicted(&["1,234.5"], "x,t\n\"1,234\",a\n"), "1234");
    assert_eq!(predicted(&["2.5"], "x;t\n1.234;a\n"), "1.234");
    assert_eq!(predicted(&["13/01/2024"], "x\n01/02/1970\n"), "31");
    assert_eq!(predicted(&["01/13/2024"], "x\n01/02/1970\n"), "1");
    assert_eq!(predicted(&["2024-01-13 10:00"], "x\n1970-01-02\n"), "86400");
    assert_eq!(predicted(&["2024-01-13"], "x\n1970-01-02 12:00\n"), "1.5");
    assert_eq!(predicted(&["Y", "N"], "x\nN\n"), "0");

    let declared = reader().missing("-9").date_order(DateOrder::MonthDayYear);
    let schema = schema(&declared, "a,b,y\n1,01/02/1970,0\n");
    assert_eq!(read_both_ways(&schema, "a,b\n-9,02/01/1970\n").0.unwrap(), ["_ 31"]);
}

#[test]
fn an_unambiguous_file_is_read_as_it_is_written() {
    assert_eq!(predicted(&["1.234,5"], "x\n1.234\n0.5\n"), "1.234|0.5");
    assert_eq!(predicted(&["2,5"], "x,t\n1.234,a\n"), "1.234");
    assert_eq!(predicted(&["2.5"], "Title\nx;t\n1.234;a\n0,5;b\n"), "1234|0.5");
    assert_eq!(predicted(&["13/01/2024"], "x\n01/02/1970\n01/14/1970\n"), "1|13");
    let schema = schema(&reader(), "a;b;y\n1.234,5;0,5;0\n");
    assert_eq!(read_both_ways(&schema, "a,b\n1.234,0.5\n").0.unwrap(), ["1.234 0.5"]);
    let reader = TableReader::new().decimal_mark(DecimalMark::Point);
    let data = with_files(&["a,b,y\n1.234,1,0\n"], |paths| {
        reader.read_for(Purpose::Evaluation, &schema, paths)
    });
    assert_eq!(rows(&data.unwrap()), ["1.234 1 -> 0"]);
}

#[test]
fn what_neither_the_model_nor_the_first_rows_resolve_is_refused() {
    assert!(predicted(&["2.5"], "x\n7\n1,234\n").contains("line 3: column \"x\" holds \"1,234\""));
    assert!(predicted(&["2024-01-13"], "x\n01/02/2024\n").contains("--date-order"));
    // The first batch has already been returned when the last row is read.
    let (trained, file) =
        (schema(&reader(), &table(&["1.234,5"])), tempfile::NamedTempFile::new().unwrap());
    let early = format!("1.234\t{}\n", "a".repeat(4000)).repeat(2500);
    std::fs::write(&file, format!("x\tt\n{early}0.5\ta\n")).unwrap();
    let message =
        reader().batches(&trained, &file, 10).unwrap().find_map(Result::err).unwrap().to_string();
    assert!(message.contains("line 2502") && message.contains("--decimal point"), "{message}");
}

#[test]
fn another_kind_of_value_than_in_training_draws_a_warning() {
    let schema = schema(&reader(), &table(&["45%"]));
    let (rows, warnings) = read_both_ways(&schema, "x\n45\n50\n");
    assert_eq!(rows.unwrap(), ["45", "50"]);
    assert!(matches!(&warnings[..], [only] if only.contains("in training it held percentages")));
}

#[test]
fn numbers_that_cannot_be_the_dates_of_training_are_refused() {
    for date in ["2024-01-13", "2024-01-13 10:00"] {
        assert!(predicted(&[date], "x\n45304\n").contains("in training it held dates"));
    }
    assert!(predicted(&["2024-01-13"], "x\n20240113\n").contains("in training it held dates"));
    assert!(predicted(&["2024-01-13 10:00"], "x\n1705140000000\n").contains("in training it held"));
    assert_eq!(predicted(&["2024-01-13"], "x\n19735\n"), "19735");
}

#[test]
fn jumbled_cells_read_alike_in_batches() {
    let parts = [
        "1", "0", "12", "234", "2024", ".", ",", "/", "-", ":", " ", "e", "%", "€", "(", ")", "T",
        "Jan", "\u{a0}", "+",
    ];
    let schemas = ["2.5", "1.234,5", "13/01/2024"].map(|cell| schema(&reader(), &table(&[cell])));
    let mut state = 1_usize;
    let mut draw = |n_choices: usize| {
        state = (state * 25_173 + 13_849) % 65_536;
        state / 16 % n_choices
    };
    for case in 0..150 {
        let cell: String = (0..=draw(5)).map(|_| parts[draw(parts.len())]).collect();
        let (rows, _) = read_both_ways(&schemas[case % 3], table(&["0", &cell]));
        assert!(
            rows.map_or_else(|message| message.contains("column \"x\""), |rows| rows.len() == 2)
        );
    }
}
