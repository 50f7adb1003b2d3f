//! Fuzzes XGBoost's old binary format in every layout, as base64, and inside snapshots.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if !bytes.starts_with(b"{") {
        hedgerow_fuzz::models::exercise(bytes);
    }
});
