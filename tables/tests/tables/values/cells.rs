//! Numbers, booleans, dates and missing values in each notation have the values that a clean file gives.

use hedgerow_core::data::{DateOrder, DecimalMark};
use hedgerow_tables::TableReader;

use super::{column, reader, table};
use crate::{assert_refused, read, rows, with_files};

#[track_caller]
fn assert_reads_as(reader: &TableReader, cells: &[&str], clean: &[&str]) {
    let expected = column(&read(&super::reader(), table(clean)).unwrap());
    assert!(!expected.concat().contains('\''), "{clean:?} is text");
    assert_eq!(column(&read(reader, table(cells)).unwrap()), expected, "{cells:?}");
}

#[test]
fn formatted_numbers_equal_their_plain_form() {
    for cells in [
        ["1234,5", "-0,07", "1200"],
        ["1,2345E3", "-7,0e-2", "1200"],
        ["1,234.5", "-.07", "1,200"],
        ["1.234,5", "-,07", "1.200"],
        ["1 234,5", "−0,07", "1\u{202f}200"],
        ["1'234.5", "0.07-", "1’200"],
        ["$1,234.50", "($0.07)", "$ 1,200"],
        ["1.234,50\u{a0}€", "-0,07 €", "1.200 €"],
        ["CHF 1234.5", "CHF -0.07", "1200 CHF"],
        ["\u{a0}1234.5\u{a0}", "\"(0.07)\"", "+1200\u{200b}"],
        ["123,450%", "-7.0 %", "120,000%"],
    ] {
        assert_reads_as(&reader(), &cells, &["1234.5", "-0.07", "1200"]);
    }
    assert_reads_as(&reader(), &["12,34,567", "1,000"], &["1234567", "1000"]);
    assert_reads_as(&reader(), &["1,234", "0,500"], &["1.234", "0.5"]);
    assert_reads_as(&reader(), &["33.3%", "0"], &["0.333", "0"]);
}

#[test]
fn booleans_and_missing_values_are_recognised() {
    for [yes, no] in [["True", "FALSE"], ["yes", "No"], ["Y", "N"], ["t", "f"], ["WAHR", "0"]] {
        assert_reads_as(&reader(), &[yes, no, "NA"], &["1", "0", ""]);
    }
    for marker in ["N/A", "#N/A", "None", "NaT", "n.a.", "MISSING", "—", "\u{a0}", "\\N"] {
        assert_reads_as(&reader(), &["2", marker], &["2", ""]);
    }
    let declared = reader().missing("-999").missing("unknown");
    assert_reads_as(&declared, &["2.5", "-999", "Unknown", "-999.0"], &["2.5", "", "", ""]);
    for text in [&["yes", "no", "maybe"][..], &["F", "M"], &["F", "N", "T"], &["N", "N"]] {
        let quoted: Vec<_> = text.iter().map(|cell| format!("'{cell}'")).collect();
        assert_eq!(column(&read(&reader(), table(text)).unwrap()), quoted);
    }
}

#[test]
fn dates_are_days_and_times_are_seconds() {
    for cells in [
        ["2024-01-02", "1999-12-31"],
        ["2024/1/2", "1999.12.31"],
        ["02/01/2024", "31/12/1999"],
        ["1/2/24", "12/31/99"],
        ["02.01.24", "31.12.1999"],
        ["2 Jan 2024", "31-DEC-99"],
        ["Tuesday, January 2nd, 2024", "31DEC1999"],
    ] {
        assert_reads_as(&reader(), &cells, &["19724", "10956"]);
    }
    assert_reads_as(&reader(), &["01.02.1970"], &["31"]);
    for cells in [
        ["1970-01-14T13:05:00", "1970-01-02"],
        ["1970-01-14 14:35:00.000+01:30", "1970-01-02T00:00Z"],
        ["14/01/1970 08:05 -0500", "02/01/1970 00:00:00 UTC"],
        ["1/14/1970 1:05 PM", "Jan 2, 1970, 12:00am"],
    ] {
        assert_reads_as(&reader(), &cells, &["1170300", "86400"]);
    }
    assert_reads_as(&reader(), &["2 days 01:00:00", "-1 days +23:00:00"], &["176400", "-3600"]);
    let times = ["9:30", "12:00:01 pm", "00:00:00,25", "36:00:00"];
    assert_reads_as(&reader(), &times, &["34200", "43201", "0.25", "129600"]);
}

#[test]
fn an_ambiguous_cell_is_refused_until_an_option_resolves_it() {
    let dates = ["03/03/1970", "01/02/1970"];
    let parts = ["line 3", "\"01/02/1970\"", "--date-order dmy", "--date-order mdy"];
    assert_refused(read(&reader(), table(&dates)), &parts);
    assert_reads_as(&reader().date_order(DateOrder::DayMonthYear), &dates, &["61", "31"]);
    assert_reads_as(&reader().date_order(DateOrder::MonthDayYear), &dates, &["61", "1"]);
    assert_refused(read(&reader(), table(&["24-01-13"])), &["--date-order ymd"]);
    assert_reads_as(&reader().date_order(DateOrder::YearMonthDay), &["24-01-02"], &["19724"]);

    assert_refused(read(&reader(), table(&["7", "1,234"])), &["line 3", "\"1,234\"", "--decimal"]);
    assert_refused(read(&reader(), "x;y\n7;0\n1.234;0\n"), &["line 3", "\"1.234\"", "--decimal"]);
    let [point, comma] =
        [DecimalMark::Point, DecimalMark::Comma].map(|mark| reader().decimal_mark(mark));
    assert_reads_as(&point, &["1,234", "1.234"], &["1234", "1.234"]);
    assert_reads_as(&comma, &["1,234", "1.234", "2.000"], &["1.234", "1234", "2000"]);
    assert_refused(read(&comma, table(&["0.5"])), &["line 2", "--decimal point"]);
}

#[test]
fn other_columns_and_other_files_resolve_an_ambiguity() {
    let data = read(&reader(), "a;b;c;y\n1.234;01/02/1970;13/01/1970;0,5\n").unwrap();
    assert_eq!(rows(&data), ["1234 31 12 -> 0.5"]);
    let files = [table(&["1.234"]), table(&["2,5"])];
    assert_eq!(column(&with_files(&files, |paths| reader().read(paths)).unwrap()), ["1234", "2.5"]);
}

#[test]
fn the_last_row_of_many_chunks_resolves_the_first() {
    let padding = " ".repeat(1000);
    let text = format!("x\ty\n{}0,5\t0\n", format!("1.234\t0{padding}\n").repeat(2500));
    for n_threads in [1, 3] {
        let values = column(&read(&reader().threads(n_threads), &text).unwrap());
        assert!(values[..2500].iter().all(|value| value == "1234") && values[2500] == "0.5");
    }
}

#[test]
fn a_cell_unlike_the_rest_is_named_with_its_line() {
    let cases: [(&[&str], &[&str]); 10] = [
        (&["0.5", "2.5", "1,5"], &["line 4", "\"1,5\"", "line 2 holds \"0.5\""]),
        (&["13/01/2024", "01/13/2024"], &["line 3", "day/month/year", "line 2 holds"]),
        (&["45%", "50"], &["line 3", "plain number", "\"45%\""]),
        (&["$5", "€5"], &["line 3", "is in €"]),
        (&["7", "8", "2024-01-05"], &["line 4", "a date"]),
        (&["2024-01-05", "2024-01-06", "soon"], &["line 4", "\"soon\""]),
        (&["2024-01-05", "2024-02-30"], &["line 3", "\"2024-02-30\""]),
        (&["0.3", "0", "T"], &["line 4", "--missing \"T\""]),
        (&["1,5", "#DIV/0!"], &["line 3", "--missing '#DIV/0!'", "--categorical \"x\""]),
        (&["2024-01-05 10:00 CST", "2024-01-05 11:00 CST"], &["line 2", "looks like a date"]),
    ];
    for (cells, parts) in cases {
        assert_refused(read(&reader(), table(cells)), parts);
    }
}
