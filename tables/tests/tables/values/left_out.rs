//! Rows and columns that are left out: identifiers, totals, and rows with no label.

use hedgerow_core::Warnings;
use hedgerow_tables::{Purpose, TableReader};

use super::{reader, warnings_of};
use crate::{assert_refused, read, rows, with_files};

fn lines(header: &str, n_rows: usize, line: impl Fn(usize) -> String) -> String {
    (0..n_rows).fold(format!("{header}\n"), |text, row| text + &line(row) + "\n")
}

#[test]
fn an_identifier_is_left_out_unless_it_is_declared_or_alone() {
    let text = lines("x,customer,y", 40, |row| format!("{}.5,C-{},0", row % 3, row.min(37)));
    let data = read(&reader(), &text).unwrap();
    assert_eq!(data.schema().feature_names().unwrap(), ["x"]);
    assert_eq!(data.schema().left_out()[&1], "customer");
    assert!(
        warnings_of(reader(), &text)[0].contains("left out; --categorical \"customer\" keeps it")
    );
    assert_eq!(read(&reader().categorical("customer"), &text).unwrap().n_features(), 2);
    assert!(warnings_of(reader().ignore("x"), &text)[0].contains("too many to learn from"));

    // A row with no header may include the identifier or omit it.
    for row in ["2.5,C-99\n", "2.5\n"] {
        let reader = TableReader::new().header(false);
        let new =
            with_files(&[row], |paths| reader.read_for(Purpose::Prediction, data.schema(), paths));
        assert_eq!(rows(&new.unwrap()), ["2.5"]);
    }
    let remarks = lines("x,note,y", 100, |row| {
        format!("0.5,{},0", if row < 25 { format!("n{row}") } else { String::new() })
    });
    assert_eq!(read(&reader(), remarks).unwrap().n_features(), 2);
}

#[test]
fn a_last_row_of_sums_is_left_out_whatever_it_is_called() {
    let body = lines("shop;year;x;share;y", 30, |row| {
        format!("s{};{};{},5;0,{};{}", row % 3, 2020 + row % 2, row % 5, 1 + row % 3, row % 4)
    });
    let clean = read(&reader(), &body).unwrap();
    // Prediction keeps the row of totals, so text in one of its numeric columns is an error.
    for (total, n_scored) in [
        ("Total (30 rows);;75;;43\n", Some(31)),
        ("合計;;75,00;0,2;43\n;;;;\n", Some(32)),
        (";Gesamt;75;0,19;43\nSource: the shops;;;;\n", None),
        ("s1;60615;75;6;43\n", Some(31)),
    ] {
        let text = body.clone() + total;
        let data = read(&reader(), &text).unwrap();
        assert_eq!((rows(&data), data.schema()), (rows(&clean), clean.schema()), "{total}");
        assert!(warnings_of(reader(), &text)[0].contains("line 32: its numbers are the totals"));
        let scored = with_files(&[&text], |paths| {
            reader().read_for(Purpose::Prediction, clean.schema(), paths)
        });
        match n_scored {
            Some(n_rows) => assert_eq!(scored.unwrap().n_rows(), n_rows, "{total}"),
            None => assert_refused(scored, &["line 32", "\"Gesamt\""]),
        }
    }
    assert_eq!(
        read(&reader(), body.clone() + "s1;2020;10,5;0,1;\nSum;;85,5;;43\n").unwrap().n_rows(),
        30
    );
    assert_eq!(read(&reader(), body + "Total;2020;4,5;0,1;2\n").unwrap().n_rows(), 31);
}

#[test]
fn a_last_row_that_matches_a_sum_by_chance_stays() {
    for text in
        ["x,y\n1,10\n2,20\n3,30\n", "x,z,y\n1,5,0\n1,9,1\n1,2,1\n3,7,0\n", "x,y\n0,0\n0,1\n0,1\n"]
    {
        assert_eq!(read(&reader(), text).unwrap().n_rows(), text.lines().count() - 1, "{text}");
    }
}

#[test]
fn rows_with_no_label_are_counted_and_do_not_affect_types() {
    let (warnings, take) = Warnings::collected();
    let text = "x,t,y\n1,a,0\n2,b,NA\n3,a,1\nsee the notes,c,\n";
    let data = read(&reader().warnings(warnings), text).unwrap();
    assert_eq!(rows(&data), ["1 'a' -> 0", "3 'a' -> 1"]);
    assert_eq!(data.schema(), read(&reader(), "x,t,y\n1,a,0\n3,a,1\n").unwrap().schema());
    assert!(take()[0].starts_with("2 rows have no label and are left out; the first is at "));
    assert!(data.targets().row_error(1, "").to_string().contains("line 4"));
    assert_eq!(rows(&read(&reader(), "nan 0:1\n1 0:2\n").unwrap()), ["2 -> 1"]);
}
