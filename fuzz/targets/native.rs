//! Fuzzes hedgerow's own model format. The checksum is recomputed, so that damage reaches the
//! decoder.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((content @ [b'H', b'E', b'D', b'G', ..], _)) = bytes.split_last_chunk::<4>() {
        hedgerow_fuzz::models::exercise(
            &[content, &crc32fast::hash(content).to_le_bytes()].concat(),
        );
    }
});
