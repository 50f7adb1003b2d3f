//! Reading a table in batches gives the same result as reading it whole.

use hedgerow_core::data::{Categories, Schema};
use hedgerow_core::ndarray::Array2;
use hedgerow_core::{Dataset, Warnings};
use hedgerow_tables::{Purpose, TableReader};

use crate::rows;

/// The rows or the error, and the warnings.
type Outcome = (Result<Vec<String>, String>, Vec<String>);

/// Checks that batches of several sizes give the same outcome as one whole read, and returns that
/// outcome.
#[track_caller]
pub(crate) fn read_both_ways(schema: &Schema, content: impl AsRef<[u8]>) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    let (warnings, take) = Warnings::collected();
    let data =
        TableReader::new().warnings(warnings).read_for(Purpose::Prediction, schema, &[&file]);
    let whole = (data.map(|data| rows(&data)).map_err(|error| error.to_string()), take());
    for max_rows in [1, 2, 1000] {
        let (warnings, take) = Warnings::collected();
        let reader = TableReader::new().warnings(warnings);
        let batches = reader.batches(schema, &file, max_rows).and_then(Iterator::collect);
        let joined = batches.map_err(|error| error.to_string()).map(|batches: Vec<Dataset>| {
            let is_sized = |batch: &Dataset| (1..=max_rows).contains(&batch.n_rows());
            assert!(batches.len() == 1 || (batches.len() > 1 && batches.iter().all(is_sized)));
            batches.iter().flat_map(rows).collect()
        });
        assert_eq!(joined, whole.0, "in batches of {max_rows}");
        assert!(joined.is_err() || take() == whole.1, "in batches of {max_rows}");
    }
    whole
}

fn height_and_soil() -> Schema {
    let data = Dataset::new(Array2::<f32>::zeros((0, 2))).unwrap();
    let soils = Categories::Named(vec!["chalk".to_owned(), "clay".to_owned()]);
    let data = data.with_feature_names(["height", "soil"]).unwrap();
    data.with_categories(1, soils).unwrap().schema().clone()
}

#[test]
fn csv_keeps_its_quotes_blank_lines_and_line_numbers() {
    let schema = height_and_soil();
    let text =
        "\u{feff}soil,note,height\r\nclay,\"a\nb\",1\n\n\n\"pe\"\"at\",5\" pot,2\r,,\nchalk,,3";
    let expected = ["1 'clay'", "2 'pe\"at'", "_ _", "3 'chalk'"];
    let (rows, warnings) = read_both_ways(&schema, text);
    assert_eq!(rows.unwrap(), expected);
    assert!(
        warnings[0].starts_with("line 4 is blank") && warnings[1].starts_with("line 7 has only")
    );
    assert!(read_both_ways(&schema, "height,soil\n1,clay\n\n\n").1.is_empty());
    for (ending, problem) in
        [("\nclay,,tall", "line 9: column"), ("\nclay,\"\n1", "line 9: a field")]
    {
        let message = read_both_ways(&schema, format!("{text}{ending}")).0.unwrap_err();
        assert!(message.contains(problem), "{message}");
    }
    assert_eq!(read_both_ways(&schema, "height,soil\n").0, Ok(vec![]));
    assert!(read_both_ways(&schema, "").0.unwrap_err().contains("empty"));
}

#[test]
fn a_loss_of_precision_is_judged_over_the_whole_file() {
    let close = "height,soil\n20180131,clay\n20180132,clay\n20180133,clay\n";
    assert_eq!(read_both_ways(&height_and_soil(), close).1.len(), 1);
    assert!(read_both_ways(&height_and_soil(), format!("{close}1,clay\n")).1.is_empty());
}

#[test]
fn libsvm_keeps_its_comments_line_numbers_and_warnings() {
    let schema = Dataset::new(Array2::<f32>::zeros((0, 3))).unwrap().schema().clone();
    let text = "\u{feff}# 5\" pots\n1 0:1 2:20180131\n\n0\n1 2:20180132 1:4\n";
    let (rows, warnings) = read_both_ways(&schema, text);
    assert_eq!((rows.unwrap().len(), warnings.len()), (3, 1));
    let message = read_both_ways(&schema, format!("{text}1 2:x\n")).0.unwrap_err();
    assert!(message.contains("line 6"), "{message}");
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_is_cut_within_its_row_groups_and_damage_is_an_error() {
    const TYPES: &[u8] = include_bytes!("../data/types.parquet");
    let reader = TableReader::new().label("label").ignore("list").warnings(Warnings::silent());
    let schema = crate::read(&reader, TYPES).unwrap().schema().clone();
    assert_eq!(read_both_ways(&schema, TYPES).0.unwrap().len(), 2);
    assert!(read_both_ways(&schema, &TYPES[..TYPES.len() - 9]).0.unwrap_err().contains("damaged"));
}
