//! Tests of disk failures. The rest of paging is tested through training.

use hedgerow_support::memory::Budget;
use ndarray::Array2;

use super::*;
use crate::Dataset;
use crate::data::{AlignedFeatures, Features, Store};

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_that_names_the_folder() {
    let mut raw = RowFile::new(&Budget::limited(0, "/big/disk".into()));
    raw.values.file = std::fs::File::options().write(true).open("/dev/full").ok();
    let error = raw.append(&Matrix::Dense(Array2::zeros((2, 2)).into())).unwrap_err().to_string();
    assert!(error.starts_with("/big/disk: cannot write pages here: No space left"), "{error}");
}

#[test]
fn a_page_that_cannot_be_read_is_an_error() {
    let budget = Budget::limited(1 << 20, std::env::temp_dir());
    let mut raw = RowFile::new(&budget);
    raw.append(&Matrix::Dense(Array2::ones((100, 3)).into())).unwrap();
    raw.values.file.as_ref().unwrap().set_len(40).unwrap();
    let data = Dataset::new(Features::new(Store::Paged(Pages::new(raw, 3, budget)))).unwrap();

    let features = AlignedFeatures::as_is(&data);
    features.select(&[0]).reader().read(0..100);
    for error in [features.check_reads().unwrap_err(), data.bins(4).unwrap_err()] {
        assert!(error.to_string().contains("cannot read back the pages"), "{error}");
    }
}
