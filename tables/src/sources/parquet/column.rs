//! Decodes one column of one row group, whatever its type.

use std::sync::Arc;

use hedgerow_core::data::Unit;
use hedgerow_core::{Error, Result};
use parquet::basic::{Compression, ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::page::Page;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{ByteArray, DataType, Int96};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::ColumnDescriptor;
use rustc_hash::FxHashMap;

use super::metadata::WriterMetadata;
use super::pages::{CheckedPages, GUARD, damaged};
use crate::batch::{Column, Strings, Values};
use crate::io::{Allowance, Seekable};
use crate::sources::scale::Scale;

/// Up to this many bytes, a batch's strings are copied row by row, which is faster than sharing them.
const MAX_COPIED_LEN: usize = 16 << 20;

/// A function that decodes the given number of further rows of a column.
pub(super) type Cursor = Box<dyn FnMut(usize) -> Result<Column<'static>> + Send>;

/// A description of the column's type, if it is unsupported.
pub(super) fn unreadable(column: &ColumnDescriptor) -> Option<&'static str> {
    let is_number = is_decimal(column) || column.logical_type_ref() == Some(&LogicalType::Float16);
    match column.physical_type() {
        _ if column.max_rep_level() > 0 => Some("lists or maps"),
        Type::FIXED_LEN_BYTE_ARRAY if !is_number => Some("raw bytes"),
        _ => None,
    }
}

pub(super) fn cursor(
    (source, allowance): (&Seekable, &Allowance),
    chunk: &ColumnChunkMetaData,
    n_rows: usize,
    writer: &WriterMetadata,
) -> Result<Cursor> {
    let declared = chunk.column_descr_ptr();
    let (level, is_decimal) = (declared.max_def_level(), is_decimal(&declared));
    let scale = writer.duration(&declared).unwrap_or_else(|| scale(&declared));
    let is_unsigned =
        matches!(declared.converted_type(), ConvertedType::UINT_32 | ConvertedType::UINT_64);
    let pages = pages((source, allowance), chunk, n_rows)?;
    let (allowance, empty) = (allowance.clone(), ByteArray::from(Vec::new()));
    use ColumnReader::*;
    Ok(match get_column_reader(declared, Box::new(pages)) {
        BoolColumnReader(reader) => {
            decode(reader, level, false, |values| Ok(Values::Booleans(values.into())))
        }
        Int32ColumnReader(reader) => decode(reader, level, 0, move |values| {
            let count = |&x: &i32| if is_unsigned { x.cast_unsigned().into() } else { x.into() };
            Ok(scale.values(values.iter().map(count)))
        }),
        Int64ColumnReader(reader) => decode(reader, level, 0, move |values| {
            let count = |&x: &i64| if is_unsigned { x.cast_unsigned().into() } else { x.into() };
            Ok(scale.values(values.iter().map(count)))
        }),
        Int96ColumnReader(reader) => decode(reader, level, Int96::new(), |values| {
            let micros = values.iter().map(|x| x.to_micros().into());
            Ok(Scale::Time(Unit::Timestamp, 1e6).values(micros))
        }),
        FloatColumnReader(reader) => {
            decode(reader, level, 0.0, |values| Ok(Values::Floats(values.into())))
        }
        DoubleColumnReader(reader) => {
            decode(reader, level, 0.0, |values| Ok(Values::Doubles(values.into())))
        }
        ByteArrayColumnReader(reader) => decode(reader, level, empty, move |values| {
            let len: usize = values.iter().map(ByteArray::len).sum();
            allowance.spend(len as u64)?;
            Ok(match values.iter().map(ByteArray::data) {
                counts if is_decimal => scale.big_endian(counts),
                texts if len > MAX_COPIED_LEN => shared_strings(texts),
                texts => Values::Strings(texts.collect()),
            })
        }),
        FixedLenByteArrayColumnReader(reader) => {
            decode(reader, level, empty.into(), move |values| {
                allowance.spend(values.iter().map(|x| x.len() as u64).sum())?;
                let half = |x: &[u8]| x.try_into().map(half::f16::from_le_bytes).map(f32::from);
                Ok(match values.iter().map(|x| x.data()) {
                    counts if is_decimal => scale.big_endian(counts),
                    halves => Values::Floats(halves.map(|x| half(x).unwrap_or(f32::NAN)).collect()),
                })
            })
        }
    })
}

/// The strings of a column's dictionary page, if it has one. Arrow writes a dictionary of strings
/// there whole and in its own order, and does not for other types.
pub(super) fn dictionary(
    file: (&Seekable, &Allowance),
    chunk: &ColumnChunkMetaData,
    n_rows: usize,
) -> Result<Option<Column<'static>>> {
    let first_page = pages(file, chunk, n_rows)?.next().transpose();
    let Some(Page::DictionaryPage { buf, num_values, .. }) = first_page.map_err(damaged)? else {
        return Ok(None);
    };
    if chunk.column_type() != Type::BYTE_ARRAY {
        return Ok(None);
    }
    // Each string follows its length.
    let mut rest = &buf[..];
    let next_string = |_| {
        let (len, after) = rest.split_first_chunk()?;
        rest = after;
        rest.split_off(..u32::from_le_bytes(*len) as usize)
    };
    let strings = (0..num_values).map(next_string).collect::<Option<_>>();
    let strings = strings.ok_or_else(|| GUARD.damaged("a dictionary is cut short"))?;
    Ok(Some(Values::Strings(strings).into()))
}

fn pages(
    (source, allowance): (&Seekable, &Allowance),
    chunk: &ColumnChunkMetaData,
    n_rows: usize,
) -> Result<CheckedPages> {
    let unread = |codec| Error::data(format!("it is compressed with {codec}; use Snappy or zstd"));
    match chunk.compression() {
        Compression::BROTLI(_) => Err(unread("Brotli")),
        Compression::LZO => Err(unread("LZO")),
        _ => CheckedPages::new(source, chunk, n_rows, allowance).map_err(damaged),
    }
}

/// Strings of which each is copied once, however many rows refer to it in a dictionary page.
fn shared_strings<'a>(texts: impl Iterator<Item = &'a [u8]>) -> Values<'static> {
    let (mut known, mut levels) = (FxHashMap::default(), Strings::default());
    let code = |text: &[u8]| {
        let next = known.len() as i32;
        *known.entry(std::ptr::from_ref(text)).or_insert_with(|| {
            levels.push(text);
            next
        })
    };
    let codes = texts.map(code).collect();
    Values::Dictionary { codes, levels: Arc::new(Values::Strings(levels).into()) }
}

/// Makes a cursor that decodes values with `convert`. `present_level` is the definition level of a
/// non-null value. Null rows hold the `filler`, which the null mask hides.
fn decode<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    present_level: i16,
    filler: T::T,
    convert: impl Fn(Vec<T::T>) -> Result<Values<'static>> + Send + 'static,
) -> Cursor {
    Box::new(move |n_rows| {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let read = reader.read_records(n_rows, Some(&mut levels), None, &mut values);
        if read.map_err(damaged)?.0 != n_rows {
            return Err(GUARD.damaged("a column's length is not its row group's"));
        }
        match values.len() {
            len if len == n_rows => return convert(values).map(Column::from),
            0 => return Ok(Values::Nulls(n_rows).into()),
            _ => {}
        }
        levels.resize(n_rows, present_level);
        let (mut present, mut nulls) = (values.into_iter(), Vec::with_capacity(n_rows));
        let spaced = levels.iter().map(|&level| {
            let value = (level == present_level).then(|| present.next()).flatten();
            nulls.push(value.is_none());
            value.unwrap_or_else(|| filler.clone())
        });
        Ok(Column { values: convert(spaced.collect())?, nulls: Some(nulls.into()) })
    })
}

fn scale(column: &ColumnDescriptor) -> Scale {
    let per_second = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 1e3,
        TimeUnit::MICROS => 1e6,
        TimeUnit::NANOS => 1e9,
    };
    match (column.logical_type_ref(), column.converted_type()) {
        (Some(LogicalType::Timestamp(time)), _) => {
            Scale::Time(Unit::Timestamp, per_second(&time.unit))
        }
        (Some(LogicalType::Time(time)), _) => Scale::Time(Unit::Time, per_second(&time.unit)),
        (_, ConvertedType::TIMESTAMP_MILLIS) => Scale::Time(Unit::Timestamp, 1e3),
        (_, ConvertedType::TIMESTAMP_MICROS) => Scale::Time(Unit::Timestamp, 1e6),
        (_, ConvertedType::TIME_MILLIS) => Scale::Time(Unit::Time, 1e3),
        (_, ConvertedType::TIME_MICROS) => Scale::Time(Unit::Time, 1e6),
        (_, ConvertedType::DATE) => Scale::Time(Unit::Date, 1.0),
        (_, ConvertedType::DECIMAL) => Scale::decimal(column.type_scale()),
        _ => Scale::Whole,
    }
}

fn is_decimal(column: &ColumnDescriptor) -> bool {
    column.converted_type() == ConvertedType::DECIMAL
}
