//! Parquet files, which `data/make.py` wrote with pyarrow.

use hedgerow_core::Warnings;
use hedgerow_tables::TableReader;

use crate::{assert_refused, read, rows};

const TYPES: &[u8] = include_bytes!("../data/types.parquet");

fn reader() -> TableReader {
    TableReader::new().label("label").warnings(Warnings::silent())
}

#[test]
fn every_flat_type_is_read_with_its_nulls() {
    let data = read(&reader().ignore("list"), TYPES).unwrap();
    let (two_to_31, two_to_63) = (2f32.powi(31), 2f32.powi(63));
    let first = format!("1 -8 {two_to_31} {two_to_63} 1.5 0.25 -12.5 1 129600 7 7 -> 0");
    assert_eq!(rows(&data), [first.as_str(), "_ _ _ _ _ _ _ _ _ _ _ -> 1"]);
    assert_eq!(data.schema().feature_names().unwrap()[9], "struct.inner");
}

#[test]
fn a_list_must_be_ignored() {
    assert_refused(read(&reader(), TYPES), &["lists", "--ignore \"list\""]);
}

#[test]
fn a_damaged_file_is_refused_or_read_and_never_panics() {
    let reader = reader().ignore("list");
    assert_refused(read(&reader, &TYPES[..TYPES.len() - 9]), &["damaged or cut short"]);
    let is_refused = |&at: &usize| {
        let mut bytes = TYPES.to_vec();
        bytes[at] ^= 1 << (at % 8);
        read(&reader, bytes).is_err()
    };
    // Without checksums, damage to a value or to a field that nothing reads cannot be seen.
    assert!((0..TYPES.len()).filter(is_refused).count() > TYPES.len() / 10);
}
