//! What only the files themselves can bring about. The rest is tested through training.

use ndarray::Array2;

use super::*;
use crate::Dataset;
use crate::data::AlignedFeatures;

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_that_names_the_folder() {
    let mut raw = RawRows::new(&Budget::limited(0, "/big/disk".into()));
    raw.values.file = std::fs::File::options().write(true).open("/dev/full").ok();
    let error = raw.append(&Store::Dense(Array2::zeros((2, 2)).into())).unwrap_err().to_string();
    assert!(error.starts_with("/big/disk: cannot write pages here: No space left"), "{error}");
}

#[test]
fn a_page_that_cannot_be_read_is_an_error() {
    let mut pager = Pager::new(Paging::new(1 << 20)).unwrap();
    pager.push(&Dataset::new(Array2::<f32>::ones((100, 3))).unwrap()).unwrap();
    let data = pager.finish().unwrap();
    let Store::Paged(pages) = data.store() else { panic!("it was paged") };
    pages.raw.values.file.as_ref().unwrap().set_len(40).unwrap();

    let features = AlignedFeatures::as_is(&data);
    features.select(&[0]).reader().read(0..100);
    for error in [features.check_reads().unwrap_err(), data.bins(4).unwrap_err()] {
        assert!(error.to_string().contains("cannot read back the pages"), "{error}");
    }
}
