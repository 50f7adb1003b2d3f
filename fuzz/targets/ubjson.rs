//! Fuzzes XGBoost's UBJSON models and snapshots.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"{") && !bytes.starts_with(b"{\"") {
        hedgerow_fuzz::models::exercise(bytes);
    }
});
