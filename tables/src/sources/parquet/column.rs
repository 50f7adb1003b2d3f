//! Decodes one column of one row group, whatever its type.

use hedgerow_core::data::Unit;
use hedgerow_core::{Error, Result};
use parquet::basic::{Compression, ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::page::Page;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{ByteArray, DataType, FixedLenByteArray};
use parquet::file::reader::RowGroupReader;
use parquet::schema::types::ColumnDescriptor;

use super::metadata::WriterMetadata;
use super::pages::CheckedPages;
use crate::batch::{Column, Values};
use crate::io::guard::PanicGuard;
use crate::sources::scale::Scale;

pub(super) const GUARD: PanicGuard = PanicGuard("Parquet file");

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
    group: &dyn RowGroupReader,
    position: usize,
    writer: &WriterMetadata,
) -> Result<Cursor> {
    let declared = group.metadata().column(position).column_descr_ptr();
    let (level, is_decimal) = (declared.max_def_level(), is_decimal(&declared));
    let scale = writer.duration(&declared).unwrap_or_else(|| scale(&declared));
    let is_unsigned =
        matches!(declared.converted_type(), ConvertedType::UINT_32 | ConvertedType::UINT_64);
    use ColumnReader::*;
    Ok(match get_column_reader(declared, Box::new(pages(group, position)?)) {
        BoolColumnReader(reader) => decode(reader, level, |values| Values::Booleans(values.into())),
        Int32ColumnReader(reader) => decode(reader, level, move |values| {
            scale.values(
                values
                    .iter()
                    .map(|&x| if is_unsigned { x.cast_unsigned().into() } else { x.into() }),
            )
        }),
        Int64ColumnReader(reader) => decode(reader, level, move |values| {
            scale.values(
                values
                    .iter()
                    .map(|&x| if is_unsigned { x.cast_unsigned().into() } else { x.into() }),
            )
        }),
        Int96ColumnReader(reader) => decode(reader, level, |values| {
            Scale::Time(Unit::Timestamp, 1e6).values(values.iter().map(|x| x.to_micros().into()))
        }),
        FloatColumnReader(reader) => decode(reader, level, |values| Values::Floats(values.into())),
        DoubleColumnReader(reader) => {
            decode(reader, level, |values| Values::Doubles(values.into()))
        }
        ByteArrayColumnReader(reader) => {
            decode(reader, level, move |values| match values.iter().map(ByteArray::data) {
                counts if is_decimal => scale.big_endian(counts),
                texts => Values::Strings(texts.collect()),
            })
        }
        FixedLenByteArrayColumnReader(reader) if is_decimal => {
            decode(reader, level, move |values| scale.big_endian(values.iter().map(|x| x.data())))
        }
        FixedLenByteArrayColumnReader(reader) => decode(reader, level, |values| {
            let half = |x: &FixedLenByteArray| x.data().try_into().map(half::f16::from_le_bytes);
            Values::Floats(values.iter().map(|x| half(x).map_or(f32::NAN, f32::from)).collect())
        }),
    })
}

/// The strings of a column's dictionary page, if it has one. Arrow writes a dictionary of strings
/// there whole and in its own order, and does not for other types.
pub(super) fn dictionary(
    group: &dyn RowGroupReader,
    position: usize,
) -> Result<Option<Column<'static>>> {
    let first_page = pages(group, position)?.next().transpose();
    let Some(Page::DictionaryPage { buf, num_values, .. }) =
        first_page.map_err(|cause| GUARD.damaged(cause))?
    else {
        return Ok(None);
    };
    if group.metadata().column(position).column_type() != Type::BYTE_ARRAY {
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

fn pages(group: &dyn RowGroupReader, position: usize) -> Result<CheckedPages> {
    let unread = |codec| Error::data(format!("it is compressed with {codec}; use Snappy or zstd"));
    match group.metadata().column(position).compression() {
        Compression::BROTLI(_) => return Err(unread("Brotli")),
        Compression::LZO => return Err(unread("LZO")),
        _ => {}
    }
    group.get_column_page_reader(position).map(CheckedPages).map_err(|cause| GUARD.damaged(cause))
}

/// Makes a cursor that decodes values with `convert`. `present_level` is the definition level of a
/// non-null value.
fn decode<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    present_level: i16,
    convert: impl Fn(Vec<T::T>) -> Values<'static> + Send + 'static,
) -> Cursor {
    Box::new(move |n_rows| {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let read = reader.read_records(n_rows, Some(&mut levels), None, &mut values);
        if read.map_err(|cause| GUARD.damaged(cause))?.0 != n_rows {
            return Err(GUARD.damaged("a column's length is not its row group's"));
        }
        // Null rows are filled with an arbitrary value, which the null mask hides.
        let filler = match values.first() {
            _ if values.len() == n_rows => return Ok(convert(values).into()),
            Some(first) => first.clone(),
            None => return Ok(Values::Nulls(n_rows).into()),
        };
        levels.resize(n_rows, present_level);
        let (mut present, mut nulls) = (values.into_iter(), Vec::with_capacity(n_rows));
        let spaced = levels.iter().map(|&level| {
            let value = (level == present_level).then(|| present.next()).flatten();
            nulls.push(value.is_none());
            value.unwrap_or_else(|| filler.clone())
        });
        Ok(Column { values: convert(spaced.collect()), nulls: Some(nulls.into()) })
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
