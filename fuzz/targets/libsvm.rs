//! Fuzzes LIBSVM. Only inputs that start as LIBSVM does are run.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"1 0:") || bytes.starts_with(b"1:2 qid:") {
        hedgerow_fuzz::tables::exercise(bytes);
    }
});
