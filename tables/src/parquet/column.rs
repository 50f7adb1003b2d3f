//! Decodes one column of one row group, whatever its type.

use hedgerow_core::{Error, Result};
use parquet::basic::{Compression, ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::file::reader::FileReader;
use parquet::schema::types::ColumnDescriptor;

use super::pages::CheckedPages;
use super::{ParquetFile, damaged};
use crate::columns::Column;
use crate::piece::Piece;
use crate::typed::{self, MICROS, MILLIS, NANOS, Scale, push};

/// Rows decoded at a time. The file's own counts are never trusted with an allocation.
const BATCH_ROWS: usize = 8192;

/// Fills an empty piece with so many more rows of a column each time that it is called.
pub(super) type ColumnCursor = Box<dyn FnMut(Piece, usize) -> Result<Piece> + Send>;

impl ParquetFile {
    pub(super) fn cursor(&self, group_idx: usize, column: &Column<'_>) -> Result<ColumnCursor> {
        if let Some(value) = self.keys.value(column).map(str::to_owned) {
            return Ok(Box::new(move |piece, n_rows| Ok(typed::repeat(piece, &value, n_rows))));
        }
        let group = self.file.get_row_group(group_idx).map_err(damaged)?;
        let chunk = group.metadata().column(column.position);
        let declared = chunk.column_descr_ptr();
        if declared.max_rep_level() > 0 {
            return Err(typed::unread(column, "lists or maps"));
        }
        let unread =
            |codec| Error::data(format!("it is compressed with {codec}; use Snappy or zstd"));
        match chunk.compression() {
            Compression::BROTLI(_) => return Err(unread("Brotli")),
            Compression::LZO => return Err(unread("LZO")),
            _ => {}
        }
        let chunk = Chunk { present_level: declared.max_def_level() };
        let scale = self.durations.scale(&declared).unwrap_or_else(|| scale(&declared));
        let is_unsigned = is_unsigned(&declared);
        let is_decimal = declared.converted_type() == ConvertedType::DECIMAL;
        let pages = CheckedPages(group.get_column_page_reader(column.position).map_err(damaged)?);
        use ColumnReader::*;
        Ok(match get_column_reader(declared.clone(), Box::new(pages)) {
            BoolColumnReader(reader) => {
                chunk.cursor(reader, move |piece, &x| push(piece, x.into(), x))
            }
            Int32ColumnReader(reader) => chunk.cursor(reader, move |piece, &x| {
                scale.push(piece, if is_unsigned { x.cast_unsigned().into() } else { x.into() });
            }),
            Int64ColumnReader(reader) => chunk.cursor(reader, move |piece, &x| {
                scale.push(piece, if is_unsigned { x.cast_unsigned().into() } else { x.into() });
            }),
            Int96ColumnReader(reader) => chunk.cursor(reader, move |piece, x| {
                Scale::Timestamp(MICROS).push(piece, x.to_micros().into());
            }),
            FloatColumnReader(reader) => {
                chunk.cursor(reader, move |piece, &x| push(piece, x.into(), x))
            }
            DoubleColumnReader(reader) => chunk.cursor(reader, move |piece, &x| push(piece, x, x)),
            ByteArrayColumnReader(reader) if is_decimal => {
                chunk.cursor(reader, move |piece, x| scale.push_big_endian(piece, x.data()))
            }
            ByteArrayColumnReader(reader) => {
                chunk.cursor(reader, move |piece, x| typed::push_string(piece, x.data()))
            }
            FixedLenByteArrayColumnReader(reader) if is_decimal => {
                chunk.cursor(reader, move |piece, x| scale.push_big_endian(piece, x.data()))
            }
            FixedLenByteArrayColumnReader(reader) => match declared.logical_type_ref() {
                Some(LogicalType::Float16) => chunk.cursor(reader, move |piece, x| {
                    let x = x.data().try_into().map_or(half::f16::NAN, half::f16::from_le_bytes);
                    push(piece, x.to_f64(), x);
                }),
                _ => return Err(typed::unread(column, "raw bytes")),
            },
        })
    }
}

/// One column of one row group.
struct Chunk {
    /// The definition level of a value that is not null.
    present_level: i16,
}

impl Chunk {
    fn cursor<T: DataType>(
        self,
        mut reader: ColumnReaderImpl<T>,
        push: impl Fn(&mut Piece, &T::T) + Send + 'static,
    ) -> ColumnCursor {
        Box::new(move |piece, n_rows| self.read(&mut reader, piece, n_rows, &push))
    }

    fn read<T: DataType>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
        mut piece: Piece,
        n_rows: usize,
        push: impl Fn(&mut Piece, &T::T),
    ) -> Result<Piece> {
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

fn scale(column: &ColumnDescriptor) -> Scale {
    let per_second = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => MILLIS,
        TimeUnit::MICROS => MICROS,
        TimeUnit::NANOS => NANOS,
    };
    match (column.logical_type_ref(), column.converted_type()) {
        (Some(LogicalType::Timestamp(moment)), _) => Scale::Timestamp(per_second(&moment.unit)),
        (Some(LogicalType::Time(time)), _) => Scale::Time(per_second(&time.unit)),
        (_, ConvertedType::TIMESTAMP_MILLIS) => Scale::Timestamp(MILLIS),
        (_, ConvertedType::TIMESTAMP_MICROS) => Scale::Timestamp(MICROS),
        (_, ConvertedType::TIME_MILLIS) => Scale::Time(MILLIS),
        (_, ConvertedType::TIME_MICROS) => Scale::Time(MICROS),
        (_, ConvertedType::DATE) => Scale::Date(1.0),
        (_, ConvertedType::DECIMAL) => Scale::decimal(column.type_scale()),
        _ => Scale::Whole,
    }
}

fn is_unsigned(column: &ColumnDescriptor) -> bool {
    matches!(column.converted_type(), ConvertedType::UINT_32 | ConvertedType::UINT_64)
}
