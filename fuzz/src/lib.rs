//! The fuzz targets: one for each parser. A target panics if hedgerow does, or if two ways to read
//! the same input disagree.

mod checkpoints;
mod datasets;
mod models;
mod settings;
mod tables;

use hedgerow::formats::Format;

/// The target of this name. `fuzz/run` lists the names.
pub fn target(name: &str) -> Option<fn(&[u8])> {
    Some(match name {
        "native" => |bytes| models::starting_with(b"HEDG", &with_checksum(bytes)),
        "json" => |bytes| models::starting_with(b"{\"", bytes),
        "ubjson" => models::ubjson,
        "binary" => models::binary,
        "lightgbm" => |bytes| models::starting_with(b"tree", bytes),
        "checkpoint" => |bytes| checkpoints::resume(&with_checksum(bytes)),
        "dataset" => |bytes| datasets::load(&with_checksum(bytes)),
        "settings" => settings::parse,
        "csv" => tables::any_text,
        "spaces" => tables::spaces,
        "records" => |bytes| tables::of_format(Format::Json, bytes),
        "arff" => |bytes| tables::of_format(Format::Arff, bytes),
        "libsvm" => |bytes| tables::of_format(Format::Libsvm, bytes),
        "parquet" => |bytes| tables::of_format(Format::Parquet, bytes),
        "arrow" => |bytes| tables::of_format(Format::Arrow, bytes),
        "xlsx" => tables::workbook,
        "compressed" => tables::compressed,
        "request" => tables::request,
        "channel" => tables::channel,
        _ => return None,
    })
}

/// A file of ours with its checksum made right, so that damage reaches the decoder.
fn with_checksum(bytes: &[u8]) -> Vec<u8> {
    let content = &bytes[..bytes.len().saturating_sub(4)];
    [content, &crc32fast::hash(content).to_le_bytes()].concat()
}
