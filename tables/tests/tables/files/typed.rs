//! Arrow and Parquet, as pyarrow and Polars write them.

use hedgerow_tables::TableReader;

use super::compression::{gzip, zstd};
use super::{assert_reads_as, both_ways, folder, refusal};
use crate::{assert_refused, read, rows};

const STREAM: &[u8] = include_bytes!("../../data/trees-stream.arrow");
const TREES: [&[u8]; 6] = [
    include_bytes!("../../data/trees-gzip.parquet"),
    include_bytes!("../../data/trees-spark.parquet"),
    include_bytes!("../../data/trees-polars.parquet"),
    include_bytes!("../../data/trees-lz4.arrow"),
    include_bytes!("../../data/trees-polars.arrow"),
    STREAM,
];

fn reader() -> TableReader {
    super::reader().label("tree")
}

#[test]
fn every_writers_file_is_the_same_table_even_when_compressed() {
    let clean = read(&reader(), include_bytes!("../../data/trees.csv")).unwrap();
    assert_eq!(rows(&clean)[0], "31.5 'clay' 1 12.5 2 129600 23400 90 _ -> 'oak'");
    for file in TREES {
        for content in [file.to_vec(), gzip(file), zstd(file)] {
            assert_reads_as(&reader(), content, &clean);
        }
    }
}

#[test]
fn arrow_has_every_type_that_parquet_has() {
    let (arrow, reader) = (include_bytes!("../../data/types.arrow"), reader().label("label"));
    assert_refused(read(&reader, arrow), &["lists", "--ignore \"list\""]);
    let reader = reader.ignore("list");
    // Only the Arrow file declares that column a dictionary.
    let types = include_bytes!("../../data/types.parquet");
    let parquet = read(&reader.clone().categorical("digits"), types).unwrap();
    assert_reads_as(&reader, arrow, &parquet);
}

#[test]
fn arrow_that_is_cut_short_or_runs_on_is_an_error() {
    let like = read(&reader(), STREAM).unwrap();
    for whole in [STREAM, TREES[3]] {
        for len in (8..whole.len()).step_by(100) {
            assert_refused(read(&reader(), &whole[..len]), &["damaged or cut short"]);
        }
    }
    assert!(refusal(&reader(), &STREAM[..STREAM.len() - 6], &like).contains("within a message"));
    assert!(refusal(&reader(), STREAM.repeat(2), &like).contains("more follows"));
}

#[test]
fn an_arrow_stream_needs_no_end_marker() {
    assert_reads_as(&reader(), &STREAM[..STREAM.len() - 8], &read(&reader(), STREAM).unwrap());
}

#[test]
fn strings_are_dates_and_booleans_but_have_no_missing_tokens() {
    let (strings, reader) = (include_bytes!("../../data/strings.parquet"), super::reader());
    assert_refused(read(&reader, strings), &["row 2", "--missing \"?\""]);
    let reader = reader.missing("?").categorical("code");
    let csv = "y,day,sound,code\n0,1970-01-03,yes,007\n1,?,no,\"1,5\"\n";
    let clean = read(&reader, csv).unwrap();
    assert_eq!(rows(&clean), ["2 1 '007' -> 0", "_ 0 '1,5' -> 1"]);
    assert_reads_as(&reader, strings, &clean);
}

#[test]
fn values_are_read_as_they_were_in_training() {
    let csv = "tree,height,planted,seen,waited\noak,1,1970-01-01 00:00:09,1970-01-02,5\n";
    let trained = read(&reader().missing("31.5"), csv).unwrap();
    for file in [TREES[0], STREAM] {
        let rows = both_ways(&reader(), trained.schema(), folder(&[("t", file)]).path());
        assert_eq!(rows.unwrap()[0], "_ 172800 1.5 90");
    }
}
