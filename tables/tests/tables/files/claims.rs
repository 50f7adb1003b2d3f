//! Small files that claim, or unpack to, far more than they hold.

use super::compression::{gzip, zstd};
use super::{clean, reader, refusal};
use crate::{assert_refused, read};

const TOO_LARGE: &str = "the limit for its size";

/// Checks that the file is refused for training, and for prediction in every way.
#[track_caller]
fn assert_always_refused(content: &[u8], part: &str) {
    assert_refused(read(&reader(), content), &[part]);
    let like = read(&reader().without_labels(), "x\na\n").unwrap();
    let message = refusal(&reader(), content, &like);
    assert!(message.contains(part), "expected {part:?} in: {message}");
}

/// A zstd stream of `start`, and then `n_mib` MiB of `piece` over and over.
fn bomb(start: &str, piece: &str, n_mib: usize) -> Vec<u8> {
    let frame = zstd(piece.repeat((1 << 20) / piece.len()).as_bytes());
    [zstd(start.as_bytes()), frame.repeat(n_mib)].concat()
}

#[test]
fn a_long_line_is_refused_while_it_is_unpacked() {
    let content = bomb("y,x\n1,2\n3,", "7", 5 << 10);
    for reader in [reader(), reader().memory_limit(1 << 30)] {
        assert_refused(read(&reader, &content), &["line 3: it is too long"]);
    }
}

#[test]
fn a_stream_unpacks_in_proportion_to_its_size() {
    let rle_block = [2, 0, 0x10, 0];
    let frame =
        [&[0x28, 0xb5, 0x2f, 0xfd, 0, 0x38], &rle_block.repeat(2400)[..], &[1, 0, 0]].concat();
    assert_refused(read(&reader(), [zstd(b"PAR1"), frame].concat()), &[TOO_LARGE]);
}

#[test]
fn compressed_records_are_counted_before_they_are_kept() {
    assert_always_refused(&bomb("", "{\"y\":1}\n", 16), TOO_LARGE);
    assert_always_refused(&bomb("@relation r\n@attribute y real\n@data\n", "1\n", 8), TOO_LARGE);
}

#[test]
fn a_long_key_is_not_repeated_for_every_key_within() {
    let record = format!("{{\"y\":1,\"{}\":{{\"a\":1}}}}", "k".repeat(2000));
    assert_always_refused(record.as_bytes(), "2000 bytes in the name of a struct or an object");
}

#[test]
fn a_request_is_never_decompressed() {
    let reader = reader().format(hedgerow_tables::Format::Csv);
    let refused = reader.read_bytes_for(clean().schema(), "request", gzip(b"1,clay\n").into());
    assert!(refused.unwrap_err().to_string().contains("compressed request"));
}

#[cfg(feature = "xlsx")]
#[test]
fn a_workbook_is_measured_by_what_it_unpacks_to() {
    use std::io::{Cursor, Write};

    let mut one = zip::ZipWriter::new(Cursor::new(Vec::new()));
    one.start_file("part", zip::write::SimpleFileOptions::default()).unwrap();
    one.write_all(&vec![b' '; 1 << 20]).unwrap();
    let mut one = zip::ZipArchive::new(one.finish().unwrap()).unwrap();
    let mut book = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for idx in 0..48 {
        book.raw_copy_file_rename(one.by_index_raw(0).unwrap(), format!("xl/worksheets/{idx}"))
            .unwrap();
    }
    assert_refused(read(&reader(), book.finish().unwrap().into_inner()), &[TOO_LARGE]);
}

#[cfg(feature = "arrow")]
mod arrow {
    use std::sync::Arc;

    use arrow_array::types::Int32Type;
    use arrow_array::{
        ArrayRef, DictionaryArray, Int32Array, Int64Array, NullArray, RecordBatch, StringArray,
        StringViewArray,
    };
    use arrow_ipc::writer::{FileWriter, IpcWriteOptions, StreamWriter};
    use arrow_ipc::{CompressionType, MetadataVersion};

    use super::*;

    /// A file and a stream in which both `y` and `x` are this `column`.
    fn written(column: ArrayRef, options: IpcWriteOptions) -> [Vec<u8>; 2] {
        let batch =
            RecordBatch::try_from_iter([("y", Arc::clone(&column)), ("x", column)]).unwrap();
        let schema = batch.schema_ref();
        let mut file =
            FileWriter::try_new_with_options(Vec::new(), schema, options.clone()).unwrap();
        let mut stream = StreamWriter::try_new_with_options(Vec::new(), schema, options).unwrap();
        file.write(&batch).and_then(|()| stream.write(&batch)).unwrap();
        [file.into_inner().unwrap(), stream.into_inner().unwrap()]
    }

    #[test]
    fn nulls_cannot_claim_billions_of_rows() {
        for content in written(Arc::new(NullArray::new(4_000_000_000)), IpcWriteOptions::default())
        {
            assert_always_refused(&content, "8000000000 cells");
            assert_always_refused(&zstd(&content), "8000000000 cells");
        }
    }

    #[test]
    fn a_compressed_buffer_cannot_claim_gigabytes() {
        for codec in [CompressionType::ZSTD, CompressionType::LZ4_FRAME] {
            let options = IpcWriteOptions::default().try_with_compression(Some(codec)).unwrap();
            for mut content in written(Arc::new(Int64Array::from(vec![7; 1111])), options) {
                let at = memchr::memmem::rfind(&content, &8888u64.to_le_bytes()).unwrap();
                content[at..at + 8].copy_from_slice(&(2u64 << 30).to_le_bytes());
                assert_always_refused(&content, "a record batch claims");
            }
        }
    }

    #[test]
    fn rows_cannot_share_gigabytes_of_one_string() {
        let (long, n_rows) = ("a".repeat(1 << 20), 1 << 15);
        let levels = Arc::new(StringArray::from(vec![&*long]));
        let keys = DictionaryArray::<Int32Type>::new(Int32Array::from(vec![0; n_rows]), levels);
        for content in written(Arc::new(keys), IpcWriteOptions::default()) {
            assert_always_refused(&content, TOO_LARGE);
        }
        let (views, buffers, _) = StringViewArray::from(vec![&*long]).into_parts();
        let views = arrow_array::BinaryViewArray::new(vec![views[0]; n_rows].into(), buffers, None);
        for content in written(Arc::new(views), IpcWriteOptions::default()) {
            assert_always_refused(&content, "a column of strings claims");
        }
    }

    #[test]
    fn the_framing_from_before_arrow_0_15_is_read() {
        let options = IpcWriteOptions::try_new(8, true, MetadataVersion::V4).unwrap();
        let [file, _] = written(Arc::new(Int64Array::from(vec![7])), options);
        assert_eq!(crate::rows(&read(&reader(), file).unwrap()), ["7 -> 7"]);
    }
}

#[cfg(feature = "parquet")]
mod parquet {
    use super::*;

    const BYTE_ARRAY: i64 = 6;
    const INT32: i64 = 1;

    fn varint(number: u64) -> Vec<u8> {
        match number {
            ..0x80 => vec![number as u8],
            _ => [vec![number as u8 | 0x80], varint(number >> 7)].concat(),
        }
    }

    /// A value in Thrift's compact protocol, after its type.
    type Thrift = (u8, Vec<u8>);

    fn int(number: i64) -> Thrift {
        (5, varint(2 * number as u64))
    }

    fn long(number: i64) -> Thrift {
        (6, int(number).1)
    }

    fn text(text: &str) -> Thrift {
        (8, [varint(text.len() as u64), text.into()].concat())
    }

    fn list(items: Vec<Thrift>) -> Thrift {
        let head = [vec![0xf0 | items[0].0], varint(items.len() as u64)];
        (9, head.into_iter().chain(items.into_iter().map(|item| item.1)).flatten().collect())
    }

    fn fields<const N: usize>(fields: [(u8, Thrift); N]) -> Thrift {
        let field = |(id, (kind, bytes)): (u8, Thrift)| [vec![kind, 2 * id], bytes].concat();
        (12, fields.into_iter().flat_map(field).chain([0]).collect())
    }

    /// A data page that claims to unpack to `len` bytes.
    fn page(n_values: i64, encoding: i64, len: i64, bytes: &[u8]) -> Vec<u8> {
        let data = fields([(1, int(n_values)), (2, int(encoding)), (3, int(3)), (4, int(3))]);
        let header = fields([(1, int(0)), (2, int(len)), (3, int(bytes.len() as i64)), (5, data)]);
        [&header.1, bytes].concat()
    }

    /// A file whose required columns `y` and `x` both have these `pages`. Like some real writers, it
    /// gives 0 for the offset of the dictionary page.
    fn file(n_rows: i64, physical_type: i64, codec: i64, pages: &[u8]) -> Vec<u8> {
        let len = pages.len() as i64;
        let leaf = |name| fields([(1, int(physical_type)), (3, int(0)), (4, text(name))]);
        let chunk = |name, start| {
            let metadata = fields([
                (1, int(physical_type)),
                (2, list(vec![int(0)])),
                (3, list(vec![text(name)])),
                (4, int(codec)),
                (5, long(n_rows)),
                (6, long(len)),
                (7, long(len)),
                (9, long(start)),
                (11, long(0)),
            ]);
            fields([(2, long(start)), (3, metadata)])
        };
        let chunks = list(vec![chunk("y", 4), chunk("x", 4 + len)]);
        let group = fields([(1, chunks), (2, long(len)), (3, long(n_rows))]);
        let schema = list(vec![fields([(4, text("root")), (5, int(2))]), leaf("y"), leaf("x")]);
        let footer = fields([(1, int(1)), (2, schema), (3, long(n_rows)), (4, list(vec![group]))]);
        with_footer(&pages.repeat(2), &footer.1)
    }

    fn with_footer(body: &[u8], footer: &[u8]) -> Vec<u8> {
        [b"PAR1", body, footer, &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat()
    }

    #[test]
    fn a_dictionary_offset_of_0_means_no_dictionary() {
        let content = file(1, INT32, 0, &page(1, 0, 4, &[7, 0, 0, 0]));
        assert_eq!(crate::rows(&read(&reader(), content).unwrap()), ["7 -> 7"]);
    }

    #[test]
    fn a_page_cannot_claim_2_gib() {
        for codec in [1, 2, 5, 6, 7] {
            let content = file(1, INT32, codec, &page(1, 0, i32::MAX.into(), &[7, 0, 0, 0]));
            assert_always_refused(&content, "a page claims 2147483647 bytes");
        }
    }

    #[test]
    fn a_run_cannot_claim_billions_of_rows() {
        // Deltas of no bits, in one block of 2^31.
        let run = [varint(1 << 31), vec![1], varint(2_000_000_000), vec![0, 0, 0]].concat();
        let pages = page(2_000_000_000, 5, run.len() as i64, &run);
        assert_always_refused(&file(2_000_000_000, INT32, 0, &pages), "4000000000 cells");
        assert_always_refused(&file(1, INT32, 0, &pages), "cannot hold 2000000000 values");
    }

    #[test]
    fn delta_encoded_strings_cannot_claim_gigabytes() {
        let run = |count, first: u64, step: u64| {
            [varint(1 << 31), vec![1], varint(count), varint(2 * first), varint(2 * step), vec![0]]
                .concat()
        };
        let lengths = run(1 << 40, 0, 0);
        let content = file(1, BYTE_ARRAY, 0, &page(1, 6, lengths.len() as i64, &lengths));
        assert_always_refused(&content, "lengths do not fit");
        // Each string is the one before it and one more letter.
        let n_rows = 100_000;
        let strings = [run(n_rows, 0, 1), run(n_rows, 1, 0), vec![b'a'; n_rows as usize]].concat();
        let pages = page(n_rows as i64, 7, strings.len() as i64, &strings);
        assert_always_refused(
            &file(n_rows as i64, BYTE_ARRAY, 0, &pages),
            "a page claims 4999950000",
        );
    }

    #[test]
    fn a_schema_cannot_nest_without_limit() {
        let group = fields([(3, int(0)), (4, text("g")), (5, int(1))]);
        let footer = fields([(1, int(1)), (2, list(vec![group; 100_000]))]);
        assert_always_refused(&with_footer(&[], &footer.1), "levels of nested columns");
    }
}
