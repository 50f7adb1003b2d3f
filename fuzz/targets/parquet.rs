//! Fuzzes Parquet files.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"PAR1") {
        hedgerow_fuzz::tables::exercise(bytes);
    }
});
