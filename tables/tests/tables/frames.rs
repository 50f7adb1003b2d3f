//! Data frames, whose columns come typed.

use std::sync::Arc;

use hedgerow_core::data::{Categories, LevelType, Schema, Unit};
use hedgerow_core::{Warnings, on_threads};
use hedgerow_tables::{Column, Frame, Purpose, TableReader, Value, Values};

use crate::{read, rows};

fn reader() -> TableReader {
    TableReader::new().warnings(Warnings::silent())
}

fn frame(n_rows: usize, columns: Vec<(&str, Values<'static>)>) -> Frame<'static> {
    let mut frame = Frame::new(n_rows);
    columns
        .into_iter()
        .for_each(|(name, values)| frame.push(Some(name.into()), values.into()).unwrap());
    frame
}

fn strings(texts: &[&str]) -> Values<'static> {
    Values::Strings(texts.iter().collect())
}

fn dictionary(codes: &[i32], levels: Values<'static>) -> Values<'static> {
    Values::Dictionary { codes: codes.to_vec().into(), levels: Arc::new(levels.into()) }
}

fn levels(schema: &Schema) -> String {
    let Some(Categories::Named(names)) = schema.categories(0) else { panic!("numeric") };
    names.join(" ")
}

#[test]
fn a_frame_is_the_table_that_its_csv_is() {
    let times =
        |ticks: [i64; 3], unit| Values::Times { ticks: ticks.to_vec().into(), unit, per_unit: 1e3 };
    let mut frame = frame(
        3,
        vec![
            ("x", Values::Doubles(vec![1.125, f64::NAN, -999.0].into())),
            ("day", times([86_400_000, i64::MIN, 0], Unit::Timestamp)),
            ("at", times([86_400_000, 1500, 0], Unit::Timestamp)),
            ("member", strings(&["Yes", "no", ""])),
            ("total", strings(&["007", " ", "2.5"])),
            (
                "any",
                Values::Mixed(vec![Value::Integer(3), Value::String(b"4"[..].into()), Value::Null]),
            ),
        ],
    );
    let country = Column {
        values: strings(&["NA", "ZA", "?"]),
        nulls: Some(vec![false, false, true].into()),
    };
    frame.push(Some("country".into()), country).unwrap();
    let csv = "x,day,at,member,total,any,country\n1.125,1970-01-02,1970-01-02,Yes,007,3,NA\n\
               ,,1970-01-01 00:00:01.5,no,,4,ZA\n-999,1970-01-01,1970-01-01,,2.5,,\n";
    let reader = reader().missing("-999");
    let (data, clean) =
        (reader.read_frames(&[frame]).unwrap(), read(&reader.without_labels(), csv).unwrap());
    assert_eq!(rows(&data), ["1.125 1 86400 1 7 3 'NA'", "_ _ 1.5 0 _ 4 'ZA'", "_ 0 0 _ 2.5 _ _"]);
    assert_eq!((rows(&data), data.schema()), (rows(&clean), clean.schema()));
}

#[test]
fn a_string_keeps_its_spaces_and_has_no_guessed_decimal_mark() {
    let read =
        |texts: &[&str]| reader().read_frames(&[frame(texts.len(), vec![("x", strings(texts))])]);
    assert_eq!(rows(&read(&[" a", "a", "", "null"]).unwrap()), ["' a'", "'a'", "''", "'null'"]);
    assert_eq!(rows(&read(&["1,2", "3,4"]).unwrap()), ["'1,2'", "'3,4'"]);
    let message = read(&["1.5", "2.5", "NA"]).unwrap_err().to_string();
    assert!(
        message.starts_with("row 2: column \"x\" holds \"NA\"") && !message.contains("--"),
        "{message}"
    );
}

#[test]
fn declared_levels_keep_their_order_and_type_and_a_model_its_codes() {
    let sizes = |codes: &[i32], levels: &[i64]| {
        frame(
            codes.len(),
            vec![("size", dictionary(codes, Values::Integers(levels.to_vec().into())))],
        )
    };
    let trained = reader().read_frames(&[sizes(&[2, -1, 0, 0], &[30, 10, 20])]).unwrap();
    assert_eq!(rows(&trained), ["'20'", "_", "'30'", "'30'"]);
    assert_eq!(
        (levels(trained.schema()), trained.schema().level_type(0)),
        ("30 10 20".into(), LevelType::Integer)
    );
    let differing = reader().read_frames(&[sizes(&[0], &[30]), sizes(&[0], &[9])]).unwrap();
    assert_eq!(levels(differing.schema()), "9 30");

    let plain = || frame(2, vec![("size", Values::Doubles(vec![10.0, 5.0].into()))]);
    let like =
        |purpose, schema, frame| reader().read_frames_for(purpose, schema, &[frame]).unwrap();
    assert_eq!(levels(like(Purpose::Evaluation, trained.schema(), plain()).schema()), "30 10 20 5");
    assert_eq!(levels(like(Purpose::Prediction, trained.schema(), plain()).schema()), "10 5");
    let padded =
        Schema::numeric(1).with_categorical([(0, Categories::Named(vec!["010".into()]))].into());
    assert_eq!(rows(&like(Purpose::Prediction, &padded, plain())), ["'010'", "'5'"]);
    let codes = Schema::numeric(1).with_categorical([(0, Categories::Codes)].into());
    assert_eq!(levels(like(Purpose::Prediction, &codes, sizes(&[1], &[30, 10])).schema()), "30 10");
}

#[test]
fn a_schema_is_inferred_alike_from_frames_in_turn_and_on_workers() {
    let part = |idx: usize| {
        frame(2, vec![("code", strings([&["1", "None"], &["b", "a"], &["c", ""]][idx]))])
    };
    let whole = reader().read_frames(&[part(0), part(1), part(2)]).unwrap();
    assert_eq!(levels(whole.schema()), " 1 None a b c");
    assert_eq!(&reader().infer_schema(|| (0..3).map(|idx| Ok(part(idx)))).unwrap(), whole.schema());
    for schema in on_threads(4, |worker| {
        let own = worker.rank().checked_sub(1);
        reader().cluster(worker).infer_schema(|| own.into_iter().map(|idx| Ok(part(idx))))
    }) {
        assert_eq!(&schema.unwrap(), whole.schema());
    }
}

#[test]
fn a_frame_keeps_every_row_and_refuses_a_malformed_column() {
    let (warnings, take) = Warnings::collected();
    let sums = frame(4, vec![("x", Values::Integers(vec![2, 2, 3, 7].into()))]);
    assert_eq!(reader().warnings(warnings).read_frames(&[sums]).unwrap().n_rows(), 4);
    assert!(take()[0].starts_with("row 3: its numbers are the totals"));
    for values in [strings(&["a"]), dictionary(&[0, 1], strings(&["a"]))] {
        assert!(Frame::new(2).push(None, values.into()).is_err());
    }
}

#[test]
fn a_model_finds_its_offset_and_its_markers_leave_labels_alone() {
    let trained = read(&reader().label("y").base_margin("m"), "x,m,y\n1,0.5,0\n").unwrap();
    let schema = trained.schema().clone().with_missing(vec!["0".into()]);
    let column = |name, value: f64| (name, Values::Doubles(vec![value].into()));
    let margin = |columns| {
        let data =
            reader().read_frames_for(Purpose::Prediction, &schema, &[frame(1, columns)]).unwrap();
        data.targets().base_margin().map(|margins| margins.plane(0)[0])
    };
    assert_eq!(margin(vec![column("M", 2.0), column("x", 1.0)]), Some(2.0));
    assert_eq!(margin(vec![column("x", 1.0)]), None);
    let data = crate::with_files(&["x,y\n0,0\n"], |paths| {
        reader().read_for(Purpose::Evaluation, &schema, paths)
    });
    assert_eq!(rows(&data.unwrap()), ["_ -> 0"]);
}
