//! Delimited text, read for training.

use hedgerow_core::Warnings;
use hedgerow_core::data::Categories;
use hedgerow_tables::TableReader;

use crate::{assert_refused, read, rows, with_files};

fn reader() -> TableReader {
    TableReader::new().label("y").warnings(Warnings::silent())
}

#[test]
fn the_ways_to_save_a_table_all_read_alike() {
    for text in [
        "x,t,y\n1.5,b,no\n,a,yes\n",
        "\u{feff}x,t,y\r\n1.5,b,no\r\nNA,a,yes",
        "x,t,y\r1.5,b,no\rNone,a,yes\r",
        "\nx , t , y\n\n +1.50 , b , no \n,,\n ? , a , yes \n\n",
        "\"x\",\"t\",\"y\"\n\"15e-1\",\"b\",\"no\"\n\"\",\"a\",\"yes\"",
        "x,t,y\r\n1.5,b,no\r\n,a,yes\x1a",
        "x,t,y\r\n1.5,b,no\r\n,a,yes\r\n\x1a",
        "x;t;y\n1.5;b;no\nnan;a;yes\n",
        "x\tt\ty\n1.5\tb\tno\n\ta\tyes\n",
        ",x,t,y,\n0,1.5,b,no,\n1,null,a,yes,\n",
    ] {
        let data = read(&reader(), text).unwrap();
        assert_eq!(rows(&data), ["1.5 'b' -> 'no'", "_ 'a' -> 'yes'"], "{text:?}");
    }
}

#[test]
fn categories_and_classes_are_in_the_order_of_their_bytes() {
    let data = read(&reader(), "t,y\nä,b\nb,None\nZ,b\n-,a\nNA,a\n").unwrap();
    let names = ["-", "Z", "b", "ä"].map(String::from).to_vec();
    assert_eq!(data.schema().categories(0), Some(&Categories::Named(names)));
    assert_eq!(data.schema().classes().unwrap(), ["None", "a", "b"]);
}

#[test]
fn numbers_among_text_keep_their_text_and_draw_a_warning() {
    let (warnings, take) = Warnings::collected();
    let data = read(&reader().warnings(warnings), "t,y\nA1,0\n007,1\nB2,0\n").unwrap();
    assert_eq!(rows(&data), ["'A1' -> 0", "'007' -> 1", "'B2' -> 0"]);
    assert!(take()[0].contains("numbers in 1 rows"));
}

#[test]
fn a_stray_string_is_refused_until_the_column_is_declared_categorical() {
    let text = "x,y\n1,0\n\n2.0,1\nabout 3,0\n";
    assert_refused(read(&reader(), text), &["0: line 5", "\"about 3\"", "--categorical \"x\""]);
    let data = read(&reader().categorical("x"), text).unwrap();
    assert_eq!(rows(&data), ["'1' -> 0", "'2' -> 1", "'about 3' -> 0"]);
}

#[test]
fn what_cannot_be_read_is_named_with_its_line() {
    let cases: [(&[u8], &[&str]); 8] = [
        (b"", &["empty"]),
        (b"x,y\n1,0\n2\n", &["line 3", "1 fields"]),
        (b"x,y\n\"a,0\nb,1\n\"c\",1\n", &["line 2", "quote"]),
        (b"x,y\n1,inf\n", &["line 2", "finite"]),
        (b"x,y\nunknown,0\nunknown,0\n1,1\n", &["line 2", "\"unknown\""]),
        (b"1,a\n2,b\n", &["line 1", "--no-header"]),
        (b"x,x,y\n1,2,3\n", &["two columns", "\"x\""]),
        (b"x,yy\n1,2\n", &["no column \"y\"", "closest is \"yy\""]),
    ];
    for (text, parts) in cases {
        assert_refused(read(&reader(), text), parts);
    }
    assert_refused(read(&reader().weight("w"), "x,w,y\n1,1,0\n1,-2,0\n"), &["line 3", "-2"]);
}

#[test]
fn a_column_that_floats_cannot_hold_is_named() {
    let (warnings, take) = Warnings::collected();
    read(&reader().warnings(warnings), "rate,x,y\n1.00000001,0.1,0\n1.00000002,0.2,1\n").unwrap();
    assert!(
        matches!(&take()[..], [only] if only.starts_with("column \"rate\" has values too close"))
    );
}

#[test]
fn several_files_are_one_table_whatever_the_order_of_their_columns() {
    let read = |files: [&str; 2]| with_files(&files, |paths| reader().read(paths));
    let data = read(["x,t,y\n1,,0\n", "y,t,x\n1,a,2\n"]).unwrap();
    assert_eq!(rows(&data), ["1 _ -> 0", "2 'a' -> 1"]);
    assert_refused(read(["x,y\n1,0\n2,0\n", "x,y\n3,0\noops,1\n"]), &["1: line 3", "oops"]);
    assert_refused(read(["x,t,y\n1,a,0\n", "x,y\n1,0\n"]), &["1: ", "lacks", "\"t\""]);
    assert_refused(read(["x,y\n1,0\n", "x,t,y\n1,a,0\n"]), &["1: ", "\"t\""]);
}

#[test]
fn a_file_of_many_chunks_reads_alike_on_any_number_of_threads() {
    const N_ROWS: usize = 100_000;
    let line = |row| format!("{row},\"kind\n{},of\nthing\",{}\n", row / 30_000, row % 2);
    let text = format!("x,t,y\n{}", (0..N_ROWS).map(line).collect::<String>());
    let row = |row| format!("{row} 'kind\n{},of\nthing' -> {}", row / 30_000, row % 2);
    let expected: Vec<_> = (0..N_ROWS).map(row).collect();
    for n_threads in [1, 7] {
        assert!(rows(&read(&reader().threads(n_threads), &text).unwrap()) == expected);
    }
    assert_refused(read(&reader(), text + "oops,a,1\n"), &[&format!("line {}", 3 * N_ROWS + 2)]);
}
