//! Reading a sparse row's absent values as zeros.

use hedgerow_core::Warnings;
use hedgerow_tables::Purpose;

use super::{folder, reader};
use crate::{read, rows};

const LINES: &str = "1 0:1.5 2:nan\n0 2:4\n";
const ZEROS: [&str; 2] = ["1.5 0 _ -> 1", "0 0 4 -> 0"];

#[test]
fn what_a_line_leaves_out_is_zero_and_nan_is_still_missing() {
    let data = read(&reader().absent_as_zero(true), LINES).unwrap();
    assert!(data.schema().absent_is_zero());
    assert_eq!(rows(&data), ZEROS);
    let again = reader().read_for(Purpose::Evaluation, data.schema(), &[folder(&[("t", LINES)])]);
    assert_eq!(rows(&again.unwrap()), ZEROS);
}

#[test]
fn a_model_that_lacks_the_setting_does_not_gain_it_silently() {
    let (warnings, take) = Warnings::collected();
    let plain = read(&reader(), LINES).unwrap();
    let reader = reader().absent_as_zero(true).warnings(warnings);
    let data = reader.read_for(Purpose::Evaluation, plain.schema(), &[folder(&[("t", LINES)])]);
    assert_eq!(rows(&data.unwrap()), ZEROS);
    assert!(take().iter().any(|warning| warning.contains("trained without --absent-as-zero")));
}
