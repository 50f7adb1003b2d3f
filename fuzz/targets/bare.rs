//! The bodies of requests: CSV, LIBSVM and RecordIO with no names.

#![no_main]

use hedgerow::formats::bare::{BareRows, Format};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for format in [Format::Csv, Format::Libsvm, Format::RecordIo] {
        let Ok(rows) = BareRows::parse(format, "request", bytes) else { continue };
        let (n_rows, n_features) = (rows.n_rows(), rows.n_features());
        assert_eq!(rows.for_features(n_features).unwrap().n_rows(), n_rows);
    }
});
