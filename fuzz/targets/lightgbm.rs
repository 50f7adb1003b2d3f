//! Fuzzes LightGBM's text models.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"tree") {
        hedgerow_fuzz::models::exercise(bytes);
    }
});
