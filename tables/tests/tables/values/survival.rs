//! Survival times in place of a label.

use hedgerow_core::Dataset;
use hedgerow_tables::{Purpose, TableReader};

use crate::{assert_refused, read, rows, with_files};

const OPEN: f32 = f32::INFINITY;

fn bounds(data: &Dataset<'_>) -> Vec<[f32; 2]> {
    data.targets().time_bounds().unwrap().iter().map(|bounds| bounds.times()).collect()
}

fn reader() -> TableReader {
    TableReader::new().time("t").event("e")
}

#[test]
fn an_event_is_an_exact_time_and_a_censored_row_has_no_upper_bound() {
    for [yes, no] in [["1", "0"], ["1.0", "0.0"], ["TRUE", "false"], ["Yes", "no"]] {
        let data = read(&reader(), format!("t,x,e\n2,7,{yes}\n3,8,{no}\n")).unwrap();
        assert_eq!(bounds(&data), [[2.0, 2.0], [3.0, OPEN]]);
        assert_eq!(rows(&data), ["7", "8"]);
    }
}

#[test]
fn an_empty_bound_is_open() {
    let reader = TableReader::new().lower("a").upper("b");
    let data = read(&reader, "x,a,b\n0,2,2\n0,3,\n0,,4\n0,4,5\n0,1,inf\n").unwrap();
    assert_eq!(bounds(&data), [[2.0, 2.0], [3.0, OPEN], [0.0, 4.0], [4.0, 5.0], [1.0, OPEN]]);
    assert_refused(read(&reader, "x,a,b\n0,1,2\n0,5,1\n"), &["line 3", "above the upper"]);
    assert_refused(read(&reader, "x,a,b\n0,0,0\n"), &["line 2", "above 0"]);
}

#[test]
fn another_coding_of_events_is_named_once_and_remembered() {
    let text = "t,x,e\n2,7,1\n3,8,2\n";
    assert_refused(read(&reader(), text), &["line 3", "\"2\"", "--event-value"]);
    assert_refused(read(&reader().event_value("dead"), text), &["no row", "\"1\", \"2\""]);
    let training = read(&reader().event_value("2"), text).unwrap();
    assert_eq!(bounds(&training), [[2.0, OPEN], [3.0, 3.0]]);

    let like = |purpose, text: &str| {
        with_files(&[text], |paths| TableReader::new().read_for(purpose, training.schema(), paths))
    };
    let data = like(Purpose::Evaluation, "e,x,t\n1,0,5\n").unwrap();
    assert_eq!((bounds(&data), data.schema()), (vec![[5.0, OPEN]], training.schema()));
    assert_refused(like(Purpose::Evaluation, "x,t\n0,5\n"), &["no column \"e\"", "--event"]);
    assert_eq!(rows(&like(Purpose::Prediction, "e,x,t\n,4,\n").unwrap()), ["4"]);
}

#[test]
fn a_row_with_no_time_or_no_event_is_left_out() {
    let reader = reader().warnings(hedgerow_core::Warnings::silent());
    assert_eq!(rows(&read(&reader, "t,x,e\n,1,1\n1,2,\n4,3,0\n").unwrap()), ["3"]);
}

#[test]
fn bad_times_and_calls_are_refused() {
    assert_refused(read(&reader(), "t,x,e\n1,0,1\n-2,0,0\n"), &["line 3", "time is -2"]);
    assert_refused(read(&reader().label("x"), "t,x,e\n1,0,1\n"), &["only one of"]);
    assert_refused(read(&TableReader::new().time("t"), "t,x,e\n1,0,1\n"), &["--event"]);
}
