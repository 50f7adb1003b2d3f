//! Decodes one column of one row group, whatever its type.

use std::fmt::Display;

use hedgerow_core::{Error, Result};
use parquet::basic::{Compression, ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::schema::types::ColumnDescriptor;

use super::{ParquetFile, damaged};
use crate::columns::Column;
use crate::piece::{Kind, Piece};

/// Rows decoded at a time. The file's own counts are never trusted with an allocation.
const BATCH_ROWS: usize = 8192;

/// Reads so many more rows of a column each time that it is called.
pub(super) type ColumnCursor = Box<dyn FnMut(usize) -> Result<Piece> + Send>;

impl ParquetFile {
    pub(super) fn cursor(&self, group_idx: usize, column: &Column<'_>) -> Result<ColumnCursor> {
        let group = self.file.get_row_group(group_idx).map_err(damaged)?;
        let chunk = group.metadata().column(column.position);
        let declared = chunk.column_descr();
        let unread = |what: &str| {
            let argument = column.argument();
            Error::data(format!(
                "{column} holds {what}, which cannot be read; pass --ignore {argument}"
            ))
        };
        if declared.max_rep_level() > 0 {
            return Err(unread("lists or maps"));
        }
        let codec = chunk.compression();
        if !matches!(codec, Compression::UNCOMPRESSED | Compression::SNAPPY | Compression::ZSTD(_))
        {
            let codec = codec.to_string();
            let codec = codec.split('(').next().unwrap_or_default();
            return Err(Error::data(format!("it is compressed with {codec}; use Snappy or zstd")));
        }
        let chunk = Chunk { kind: column.kind, present_level: declared.max_def_level() };
        let (divisor, is_unsigned) = (divisor(declared), is_unsigned(declared));
        let is_decimal = declared.converted_type() == ConvertedType::DECIMAL;
        let push_whole = move |piece: &mut Piece, whole: i128| match divisor {
            Some(divisor) => push(piece, whole as f64 / divisor, whole as f64 / divisor),
            None => push(piece, whole as f64, whole),
        };
        let push_decimal = move |piece: &mut Piece, bytes: &[u8]| {
            let number = big_endian(bytes) / divisor.unwrap_or(1.0);
            push(piece, number, number);
        };
        use ColumnReader::*;
        Ok(match group.get_column_reader(column.position).map_err(damaged)? {
            BoolColumnReader(reader) => {
                chunk.cursor(reader, move |piece, &x| push(piece, x.into(), x))
            }
            Int32ColumnReader(reader) => chunk.cursor(reader, move |piece, &x| {
                push_whole(piece, if is_unsigned { x.cast_unsigned().into() } else { x.into() });
            }),
            Int64ColumnReader(reader) => chunk.cursor(reader, move |piece, &x| {
                push_whole(piece, if is_unsigned { x.cast_unsigned().into() } else { x.into() });
            }),
            Int96ColumnReader(reader) => chunk.cursor(reader, move |piece, x| {
                let seconds = x.to_micros() as f64 / 1e6;
                push(piece, seconds, seconds);
            }),
            FloatColumnReader(reader) => {
                chunk.cursor(reader, move |piece, &x| push(piece, x.into(), x))
            }
            DoubleColumnReader(reader) => chunk.cursor(reader, move |piece, &x| push(piece, x, x)),
            ByteArrayColumnReader(reader) if is_decimal => {
                chunk.cursor(reader, move |piece, x| push_decimal(piece, x.data()))
            }
            ByteArrayColumnReader(reader) => {
                let kind = if column.kind == Kind::Unknown { Kind::Text } else { column.kind };
                let chunk = Chunk { kind, ..chunk };
                chunk.cursor(reader, move |piece, x| piece.push_text(x.data()))
            }
            FixedLenByteArrayColumnReader(reader) if is_decimal => {
                chunk.cursor(reader, move |piece, x| push_decimal(piece, x.data()))
            }
            FixedLenByteArrayColumnReader(reader) => match declared.logical_type_ref() {
                Some(LogicalType::Float16) => chunk.cursor(reader, move |piece, x| {
                    let x = x.data().try_into().map_or(half::f16::NAN, half::f16::from_le_bytes);
                    push(piece, x.to_f64(), x);
                }),
                _ => return Err(unread("raw bytes")),
            },
        })
    }
}

/// One column of one row group.
struct Chunk {
    kind: Kind,
    /// The definition level of a value that is not null.
    present_level: i16,
}

impl Chunk {
    fn cursor<T: DataType>(
        self,
        mut reader: ColumnReaderImpl<T>,
        push: impl Fn(&mut Piece, &T::T) + Send + 'static,
    ) -> ColumnCursor {
        Box::new(move |n_rows| self.read(&mut reader, n_rows, &push))
    }

    fn read<T: DataType>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
        n_rows: usize,
        push: impl Fn(&mut Piece, &T::T),
    ) -> Result<Piece> {
        let mut piece = Piece::new(self.kind, 0);
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        while piece.values.len() < n_rows {
            levels.clear();
            values.clear();
            let n_wanted = BATCH_ROWS.min(n_rows - piece.values.len());
            let (n_read, ..) = reader
                .read_records(n_wanted, Some(&mut levels), None, &mut values)
                .map_err(damaged)?;
            if n_read == 0 || n_read > n_wanted {
                return Err(damaged("a column's length is not its row group's"));
            }
            // A column that cannot be null has no levels.
            levels.resize(n_read, self.present_level);
            let mut values = values.iter();
            for &level in &levels {
                match (level == self.present_level).then(|| values.next()).flatten() {
                    Some(value) => push(&mut piece, value),
                    None => piece.push_gap(),
                }
            }
        }
        Ok(piece)
    }
}

/// Adds a number, or its `spelling` to a column of categories.
#[inline]
fn push(piece: &mut Piece, number: f64, spelling: impl Display) {
    match piece.kind {
        _ if number.is_nan() => piece.push_gap(),
        Kind::Text => piece.push_text(spelling.to_string().as_bytes()),
        Kind::Unknown | Kind::Numbers => piece.push_number(number),
    }
}

/// What a column's whole numbers are to be divided by, if they count fractions.
fn divisor(column: &ColumnDescriptor) -> Option<f64> {
    let per_second = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 1e3,
        TimeUnit::MICROS => 1e6,
        TimeUnit::NANOS => 1e9,
    };
    match (column.logical_type_ref(), column.converted_type()) {
        (Some(LogicalType::Timestamp(timestamp)), _) => Some(per_second(&timestamp.unit)),
        (Some(LogicalType::Time(time)), _) => Some(per_second(&time.unit)),
        (_, ConvertedType::TIMESTAMP_MILLIS | ConvertedType::TIME_MILLIS) => Some(1e3),
        (_, ConvertedType::TIMESTAMP_MICROS | ConvertedType::TIME_MICROS) => Some(1e6),
        // Parsed, since `powi` may round differently from one platform to the next.
        (_, ConvertedType::DECIMAL) => format!("1e{}", column.type_scale()).parse().ok(),
        _ => None,
    }
}

fn is_unsigned(column: &ColumnDescriptor) -> bool {
    matches!(column.converted_type(), ConvertedType::UINT_32 | ConvertedType::UINT_64)
}

/// A two's complement integer of any length.
fn big_endian(bytes: &[u8]) -> f64 {
    let sign = if bytes.first().is_some_and(|&byte| byte >= 0x80) { -1.0 } else { 0.0 };
    bytes.iter().fold(sign, |sum, &byte| sum * 256.0 + f64::from(byte))
}
