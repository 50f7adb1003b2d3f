//! Tables that are compressed with gzip or zstd.

use std::io::Write;

use super::{CLEAN, assert_reads_as, clean, reader, refusal};
use crate::{assert_refused, read};

pub(super) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub(super) fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 1).unwrap()
}

#[test]
fn every_member_of_a_stream_is_read() {
    let utf16: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for compress in [gzip, zstd] {
        for text in [CLEAN.as_bytes(), &utf16] {
            assert_reads_as(&reader(), compress(text), &clean());
            assert_reads_as(&reader(), [&text[..5], &text[5..]].map(compress).concat(), &clean());
        }
        assert_refused(read(&reader(), compress(&gzip(CLEAN.as_bytes()))), &["compressed twice"]);
    }
}

#[test]
fn a_stream_that_is_cut_anywhere_is_an_error() {
    let like = clean();
    for whole in [gzip, zstd].map(|compress| compress(CLEAN.as_bytes())) {
        for len in 4..whole.len() {
            let message = refusal(&reader(), &whole[..len], &like);
            assert!(message.contains("stream is damaged or cut short"), "{len}: {message}");
        }
    }
    // Cut the stream beyond the bytes that format detection reads.
    let long = gzip(format!("{CLEAN}{}", "\n".repeat(70_000)).as_bytes());
    assert!(refusal(&reader(), &long[..long.len() - 1], &like).contains("gzip stream is damaged"));
}
