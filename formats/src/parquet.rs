//! Parquet, read a column chunk at a time and in parallel, without Arrow.
//!
//! Strings are text and every other flat type is a number: a date in days, and a time or a
//! timestamp in seconds, whatever unit the file keeps it in.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hedgerow_core::{Error, Result, limits};
use parquet::basic::{Compression, ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use rayon::prelude::*;

use crate::columns::{Column, Heading};
use crate::dense::Source;
use crate::piece::{Kind, Piece};
use crate::rows::Block;

/// Rows decoded at a time. The file's own counts are never trusted with an allocation.
const BATCH_ROWS: usize = 8192;

struct ParquetFile {
    file: SerializedFileReader<bytes::Bytes>,
    heading: Heading,
}

pub(crate) fn open(bytes: Vec<u8>) -> Result<Box<dyn Source>> {
    let file = guarded(|| SerializedFileReader::new(bytes::Bytes::from(bytes)).map_err(damaged))?;
    let metadata = file.metadata().file_metadata();
    let columns = metadata.schema_descr().columns();
    limits::check("columns", columns.len(), limits::MAX_FEATURES)?;
    limits::check("rows", metadata.num_rows().try_into().map_err(damaged)?, limits::MAX_ROWS)?;
    let heading = Heading::named(columns.iter().map(|column| name(column)).collect());
    Ok(Box::new(ParquetFile { file, heading }))
}

/// A struct's field is `outer.inner`. A list or a map goes by its own name, for `--ignore`.
fn name(column: &ColumnDescriptor) -> String {
    match column.path().parts() {
        [outer, ..] if column.max_rep_level() > 0 => outer.clone(),
        parts => parts.join("."),
    }
}

impl Source for ParquetFile {
    fn heading(&self) -> &Heading {
        &self.heading
    }

    fn unit(&self) -> &'static str {
        "row"
    }

    fn read(&self, columns: &[Column<'_>]) -> Result<Vec<Block>> {
        let read_group = |group_idx| {
            let read = |column| guarded(|| self.read_piece(group_idx, column));
            columns.par_iter().map(read).collect::<Vec<_>>()
        };
        let groups: Vec<_> =
            (0..self.file.num_row_groups()).into_par_iter().map(read_group).collect();
        let mut first_row = 1;
        let into_block = |pieces: Vec<Result<Piece>>| {
            let mut block = Block::new(pieces.into_iter().collect::<Result<_>>()?);
            block.add_rows(block.pieces.first().map_or(0, |piece| piece.values.len()), first_row);
            first_row += block.n_rows;
            Ok(block)
        };
        groups.into_iter().map(into_block).collect()
    }
}

impl ParquetFile {
    fn read_piece(&self, group_idx: usize, column: &Column<'_>) -> Result<Piece> {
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
        let chunk = Chunk {
            piece: Piece::new(column.kind, 0),
            n_rows: group.metadata().num_rows().try_into().map_err(damaged)?,
            present_level: declared.max_def_level(),
        };
        let (divisor, is_unsigned) = (divisor(declared), is_unsigned(declared));
        let is_decimal = declared.converted_type() == ConvertedType::DECIMAL;
        let push_whole = |piece: &mut Piece, whole: i128| match divisor {
            Some(divisor) => push(piece, whole as f64 / divisor, whole as f64 / divisor),
            None => push(piece, whole as f64, whole),
        };
        let push_decimal = |piece: &mut Piece, bytes: &[u8]| {
            let number = big_endian(bytes) / divisor.unwrap_or(1.0);
            push(piece, number, number);
        };
        use ColumnReader::*;
        match group.get_column_reader(column.position).map_err(damaged)? {
            BoolColumnReader(reader) => chunk.read(reader, |piece, &x| push(piece, x.into(), x)),
            Int32ColumnReader(reader) => chunk.read(reader, |piece, &x| {
                push_whole(piece, if is_unsigned { x.cast_unsigned().into() } else { x.into() });
            }),
            Int64ColumnReader(reader) => chunk.read(reader, |piece, &x| {
                push_whole(piece, if is_unsigned { x.cast_unsigned().into() } else { x.into() });
            }),
            Int96ColumnReader(reader) => chunk.read(reader, |piece, x| {
                let seconds = x.to_micros() as f64 / 1e6;
                push(piece, seconds, seconds);
            }),
            FloatColumnReader(reader) => chunk.read(reader, |piece, &x| push(piece, x.into(), x)),
            DoubleColumnReader(reader) => chunk.read(reader, |piece, &x| push(piece, x, x)),
            ByteArrayColumnReader(reader) if is_decimal => {
                chunk.read(reader, |piece, x| push_decimal(piece, x.data()))
            }
            ByteArrayColumnReader(reader) => {
                let kind = if column.kind == Kind::Unknown { Kind::Text } else { column.kind };
                let chunk = Chunk { piece: Piece::new(kind, 0), ..chunk };
                chunk.read(reader, |piece, x| piece.push_text(x.data()))
            }
            FixedLenByteArrayColumnReader(reader) if is_decimal => {
                chunk.read(reader, |piece, x| push_decimal(piece, x.data()))
            }
            FixedLenByteArrayColumnReader(reader) => match declared.logical_type_ref() {
                Some(LogicalType::Float16) => chunk.read(reader, |piece, x| {
                    let x = x.data().try_into().map_or(half::f16::NAN, half::f16::from_le_bytes);
                    push(piece, x.to_f64(), x);
                }),
                _ => Err(unread("raw bytes")),
            },
        }
    }
}

/// One column of one row group.
struct Chunk {
    piece: Piece,
    n_rows: usize,
    /// The definition level of a value that is not null.
    present_level: i16,
}

impl Chunk {
    fn read<T: DataType>(
        mut self,
        mut reader: ColumnReaderImpl<T>,
        push: impl Fn(&mut Piece, &T::T),
    ) -> Result<Piece> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        while self.piece.values.len() < self.n_rows {
            levels.clear();
            values.clear();
            let n_wanted = BATCH_ROWS.min(self.n_rows - self.piece.values.len());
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
                    Some(value) => push(&mut self.piece, value),
                    None => self.piece.push_gap(),
                }
            }
        }
        Ok(self.piece)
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

fn damaged(cause: impl Display) -> Error {
    Error::data(format!("the Parquet file is damaged or cut short: {cause}"))
}

/// Runs a step of the `parquet` crate, which panics on some damaged files.
fn guarded<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|_| Err(damaged("it cannot be decoded")))
}
