//! Fuzzes delimited text, JSON and ARFF, in any encoding and compressed or not.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let is_other = |magic: &&str| bytes.starts_with(magic.as_bytes());
    if !["PAR1", "ARROW1", "PK"].iter().any(is_other) && !bytes.starts_with(&[0xff; 4]) {
        hedgerow_fuzz::tables::exercise(bytes);
    }
});
