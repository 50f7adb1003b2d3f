//! Large numbers and times that 32-bit floats would merge stay apart, by every way in and out.

use hedgerow::formats::dump::{Dump, Format};
use hedgerow::formats::{self, Frame, Purpose, TableReader, Values};
use hedgerow::ndarray::array;
use hedgerow::{Dataset, Model, Pager, Paging, PredictOptions, Training, Warnings};
use hedgerow_core::on_threads;

use super::{EXACT, answers, assert_near, continued, reloaded};
use crate::support::{assert_refused, params, train};

const DAYS: &str = "x,y\n20180131,0\n20180132,1\n20180133,5\n";
const TIMES: &str = "x,y\n2024-01-31T09:30:00,0\n2024-01-31T09:30:01,1\n2024-12-31T23:59:59,5\n";

/// Reads a table, for a `model` if there is one, and returns the warnings too.
fn read_with(
    reader: TableReader,
    model: Option<&Model>,
    text: &str,
) -> (Dataset<'static>, Vec<String>) {
    let (file, (warnings, take)) = (tempfile::NamedTempFile::new().unwrap(), Warnings::collected());
    std::fs::write(&file, text).unwrap();
    let reader = reader.label("y").warnings(warnings);
    let data = match model {
        Some(model) => reader.read_for(Purpose::Evaluation, model.schema(), &[&file]),
        None => reader.read(&[&file]),
    };
    (data.unwrap(), take())
}

fn read(text: &str) -> Dataset<'static> {
    let (data, warnings) = read_with(TableReader::new(), None, text);
    assert_eq!(warnings, [""; 0]);
    data
}

#[track_caller]
fn assert_predicts(model: &Model, data: &Dataset<'_>, expected: &[f32]) {
    let (values, warnings) = answers(model, data);
    assert_near(&values, expected);
    assert_eq!(warnings, [""; 0]);
}

fn bytes(data: &Dataset<'_>) -> Vec<u8> {
    train(EXACT, data, 1).to_bytes().unwrap()
}

#[test]
fn neighbours_stay_apart_in_files_and_requests() {
    for table in [DAYS, TIMES, &DAYS.replace("2018", "-9002018")] {
        let model = reloaded(&train(EXACT, &read(table), 1));
        let (again, warnings) = read_with(TableReader::new(), Some(&model), table);
        assert_eq!(warnings, [""; 0]);
        assert_predicts(&model, &again, &[0.0, 1.0, 5.0]);
        let cell = table.lines().nth(2).unwrap().strip_suffix(",1").unwrap();
        let mut requests = vec![
            (formats::Format::Csv, cell.to_owned()),
            (formats::Format::Json, format!("{{\"x\": \"{cell}\"}}")),
        ];
        requests.extend((table != TIMES).then(|| (formats::Format::Libsvm, format!("0:{cell}"))));
        for (format, body) in requests {
            let reader = TableReader::new().format(format);
            let row = reader.read_bytes_for(model.schema(), "request", body.into()).unwrap();
            assert_predicts(&model, &row, &[1.0]);
        }
    }
}

#[test]
fn nanoseconds_in_a_frame_are_the_times_of_a_file() {
    let ticks = (0..1000).map(|milli| 1_706_693_400_000_000_000 + milli * 1_000_000);
    let values =
        Values::Times { ticks: ticks.collect(), unit: hedgerow::Unit::Timestamp, per_unit: 1e9 };
    let mut frame = Frame::new(1000);
    frame.push(Some("x".to_owned()), values.into()).unwrap();
    frame
        .push(Some("y".to_owned()), Values::Integers((0..1000).map(|y| y % 7).collect()).into())
        .unwrap();
    let rows = (0..1000).map(|milli| format!("2024-01-31T09:30:00.{milli:03},{}\n", milli % 7));
    let file = read(&format!("x,y\n{}", rows.collect::<String>()));
    assert!(bytes(&TableReader::new().label("y").read_frames(&[frame]).unwrap()) == bytes(&file));
}

#[test]
fn only_values_that_would_merge_get_an_origin() {
    // All of these but the first are rounded, and yet no two become one.
    let apart = "x,y\n20180100,0\n20180105,1\n20180111,5\n";
    let rounded = read_with(TableReader::new().float32(true), None, apart).0;
    assert!(read(apart).schema().origins().is_empty() && bytes(&read(apart)) == bytes(&rounded));
    let (data, warnings) = read_with(TableReader::new().float32(true), None, DAYS);
    assert!(data.schema().origins().is_empty() && warnings[0].contains("too close together"));
}

#[test]
fn a_range_that_does_not_fit_is_named() {
    assert_eq!(
        read("x,y\n100000000,0\n100000001,1\n133554432,1\n").schema().origin(0),
        116_777_216
    );
    for (table, part) in [
        (format!("{DAYS}9000000000,1\n"), "only to the nearest 1024"),
        (format!("{TIMES}2026-01-01T00:00:01,1\n"), "only to 128 seconds"),
    ] {
        let (data, warnings) = read_with(TableReader::new(), None, &table);
        assert!(data.schema().origins().is_empty());
        assert!(matches!(&warnings[..], [only] if only.contains(part)), "{warnings:?}");
    }
}

#[test]
fn workers_and_pages_give_the_same_bytes() {
    let whole = bytes(&read(DAYS));
    assert!(bytes(&read_with(TableReader::new().memory_limit(1 << 26), None, DAYS).0) == whole);
    let shares = on_threads(3, |worker| {
        let own = format!("x,y\n{}\n", DAYS.lines().nth(1 + worker.rank()).unwrap());
        Ok(bytes(&read_with(TableReader::new().cluster(worker), None, &own).0))
    });
    assert!(shares.into_iter().all(|share| share.unwrap() == whole));

    let table = "a,x,y\n1,20180131,0\n1,20180132,1\n2,20180133,5\n";
    let shares = on_threads(2, |worker| {
        let reader = TableReader::new().ignore(["x", "a"][worker.rank()]);
        Ok(bytes(&read_with(reader, None, table).0.join_columns(worker)?))
    });
    assert!(shares.into_iter().all(|share| share.unwrap() == bytes(&read(table))));
}

#[test]
fn rows_with_another_origin_are_moved_to_the_models() {
    let (first, later) = (read(DAYS), read("x,y\n20180133,5\n20180135,7\n20180136,9\n"));
    assert_ne!(first.schema().origin(0), later.schema().origin(0));
    let model = train(EXACT, &first, 1);
    assert_predicts(&model, &later, &[5.0; 3]);
    assert_predicts(&continued(&model, EXACT, &later, 1).unwrap(), &later, &[5.0, 7.0, 9.0]);
    let watched =
        Training::new(&params(EXACT), 1).validate_on("later", &later).run(&first).unwrap();
    assert_near(&[watched.history.series()[0].values[0] as f32], &[(20.0f32 / 3.0).sqrt()]);

    let mut pager = Pager::new(Paging::new(1 << 26)).unwrap();
    pager.push(&first).and_then(|()| pager.push(&later)).unwrap();
    for both in [pager.finish().unwrap(), Dataset::concatenate(&[first, later.clone()]).unwrap()] {
        let (warnings, take) = Warnings::collected();
        let model = Training::new(&params(EXACT), 1).warnings(warnings).run(&both).unwrap().model;
        assert_predicts(&model, &later, &[5.0, 7.0, 9.0]);
        assert!(take()[0].contains("read the parts as one table"));
    }
}

#[test]
fn bare_floats_are_values_as_they_were_given() {
    let model = train(EXACT, &read(DAYS), 1);
    let (values, warnings) = answers(&model, &Dataset::new(array![[20_180_132f32]]).unwrap());
    assert_near(&values, &[1.0]);
    assert!(warnings[0].contains("column \"x\" came as 32-bit floats"));
    let predictor = model.row_predictor(&PredictOptions::new().warnings(Warnings::silent()));
    assert_near(predictor.unwrap().predict(&[20_180_132.0], &mut [0.0]).unwrap(), &[1.0]);
}

#[test]
fn a_marker_is_a_value_as_it_was_given() {
    // The second row is stored as 0.
    let (table, reader) = (DAYS.replace(",0", ",2") + "0,9\n", TableReader::new().missing("0"));
    let data = read_with(reader, None, &table).0;
    let model = train(EXACT, &data, 1);
    assert_predicts(&model, &data, &[2.0, 1.0, 5.0, 9.0]);
    assert_near(&answers(&model, &Dataset::new(array![[0f32]]).unwrap()).0, &[9.0]);
}

#[test]
fn dumps_add_the_origin_back_and_xgboosts_formats_are_refused() {
    let model = train(EXACT, &read(DAYS), 1);
    let dump = |model, format| Dump::new(model).format(format).to_strings().unwrap().concat();
    assert!(dump(&model, Format::Text).contains("[x<20180133]"));
    assert!(dump(&model, Format::Json).contains("\"split_condition\": 20180132,"));
    for format in ["json", "ubj", "bin", "bs64"] {
        assert_refused(model.to_bytes_as(format), &["cannot hold column \"x\"", "--float32"]);
    }

    let linear = train("booster=gblinear base_score=0", &read(DAYS), 50);
    let text = dump(&linear, Format::Text);
    let numbers: Vec<f64> = text.lines().filter_map(|line| line.parse().ok()).collect();
    assert_near(&[(numbers[0] + numbers[1] * 20_180_133.0) as f32], &[4.5]);
}
