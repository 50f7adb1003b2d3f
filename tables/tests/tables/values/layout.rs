//! Delimiters, titles and the names of columns.

use hedgerow_tables::{Purpose, TableReader};

use super::{reader, warnings_of};
use crate::{assert_refused, read, rows, with_files};

const ROWS: [&str; 2] = ["1.5 'a, b' -> 0", "2.5 'c' -> 1"];

#[test]
fn the_delimiter_is_the_one_that_explains_the_rows() {
    for text in [
        "x|t|y\n1.5|a, b|0\n2.5|c|1\n",
        "x, in m, rounded;t;y\n1,5;a, b;0\n2,5;c;1\n",
        "x\tt;u;v;w\ty\n1,5\ta, b\t0\n2,5\tc\t1\n",
        "x,t,y\n\"1,5\",\"a, b\",0\n\"2,5\",c,1\n",
        "\u{feff}sep=:\r\nx:t:y\r\n1.5:a, b:0\r\n2.5:c:1\r\n",
        "x;t;y;\n1,5;a, b;0\n\"\";\"\";\"\"\n2,5;c;1;;\n;;;\n\t\n",
    ] {
        assert_eq!(rows(&read(&reader(), text).unwrap()), ROWS, "{text:?}");
        assert_eq!(warnings_of(reader(), text), [""; 0], "{text:?}");
    }
    let headerless = TableReader::new().header(false).label("1");
    assert_eq!(rows(&read(&headerless, "1,5;2,5\n3,5;4,5\n").unwrap())[1], "3.5 -> 4.5");
    assert_eq!(rows(&read(&headerless, "a|b,1\nc|d,2\n").unwrap())[1], "'c|d' -> 2");

    let spaced = "  x  t      y\n1.5  \"a, b\" 0\n2.5  c      1 \n";
    for reader in [reader(), reader().delimiter(' ')] {
        assert_eq!(rows(&read(&reader, spaced).unwrap()), ROWS);
    }
    assert_eq!(
        rows(&read(&headerless, " 1.5  0\t\"a b\"\n12.5  1\t\"c\"\n").unwrap())[0],
        "1.5 'a b' -> 0"
    );
    assert_refused(read(&headerless, "1 2 3\n4 5 6\n7 8 \n"), &["line 3", "2 fields"]);
    assert_eq!(rows(&read(&headerless, "a 1 2,0\nb 3,1\n").unwrap())[0], "'a 1 2' -> 0");
    assert_refused(read(&reader().delimiter('.'), spaced), &["--delimiter", "'.'"]);
    assert_refused(read(&reader(), "x,y\n1,0\n1,5,0\n"), &["line 3", "3 fields"]);
}

#[test]
fn what_stands_above_the_header_is_skipped_with_a_warning() {
    for (top, n_lines) in [
        ("Trees, by height, 2024\n", 1),
        ("\"Oaks\" and others;;\n;;\n", 2),
        ("# exported\n# by;Ann\nRows;2\nTarget;y\n\n", 5),
        ("size;kind;result\n", 1),
    ] {
        let text = format!("{top}x;t;y\n1,5;a, b;0\n2,5;c;1\n");
        assert_eq!(rows(&read(&reader(), &text).unwrap()), ROWS, "{top:?}");
        assert!(warnings_of(reader(), &text)[0].contains(&format!("--skip-rows {n_lines} ")));
        assert_eq!(warnings_of(reader().skip_rows(n_lines), &text), [""; 0]);
        assert_refused(read(&reader(), text + "oops;c;1\n"), &[&format!("line {}", n_lines + 4)]);
    }
    let text = "Trees\nx;t;y\n1,5;a, b;0\n2,5;c;1\n";
    assert_eq!(rows(&read(&reader().label("2"), text).unwrap()), ROWS);
    assert_refused(read(&reader().skip_rows(0), text), &["line 1", "\"Trees\"", "--skip-rows"]);
    assert_refused(read(&reader().skip_rows(9), text), &["empty after --skip-rows 9"]);
    let years = read(&reader().label("2020"), "country,2019,2020\nChad,1,2\n");
    assert_eq!(rows(&years.unwrap()), ["'Chad' 1 -> 2"]);
    // A row that happens to hold the label's name is no header.
    assert_refused(read(&reader(), "t,u\na,b\nx,y\nc,d\n"), &["no column \"y\""]);
}

#[test]
fn names_match_in_any_case_unless_that_is_ambiguous() {
    let files = ["Größe,Leaf Area,ID,Y\n1,2,7,0\n", "y,id,leaf\u{a0} area ,GRÖSSE\n1,8,4,3\n"];
    let data = with_files(&files, |paths| reader().ignore("Id").read(paths)).unwrap();
    assert_eq!(rows(&data), ["1 2 -> 0", "3 4 -> 1"]);
    let like = |schema, purpose, text: &str| {
        with_files(&[text], |paths| TableReader::new().read_for(purpose, schema, paths))
    };
    let other = like(data.schema(), Purpose::Evaluation, files[1]).unwrap();
    assert_eq!((other.schema(), rows(&other)), (data.schema(), vec!["3 4 -> 1".to_owned()]));

    let both = read(&reader(), "x,X,Y,y\n1,2,3,0\n").unwrap();
    assert_eq!(rows(&both), ["1 2 3 -> 0"]);
    assert_refused(like(both.schema(), Purpose::Prediction, "x,Y\n1,3\n"), &["no column \"X\""]);
    assert_refused(
        like(both.schema(), Purpose::Prediction, "x,X,y\n1,2,0\n"),
        &["no column \"Y\""],
    );
    assert_refused(read(&reader().label("ab"), "x,Ab,AB\n1,2,3\n"), &["two columns"]);
}
