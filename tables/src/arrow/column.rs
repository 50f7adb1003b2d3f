//! Reads one column of one record batch, whatever its type.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, RecordBatch, downcast_dictionary_array, downcast_integer_array};
use arrow_schema::{DataType, TimeUnit};
use hedgerow_core::Result;

use crate::columns::Column;
use crate::piece::Piece;
use crate::typed::{self, MILLIS, SECONDS_PER_DAY, Scale, per_second, push};

/// Adds the value at a position in an array, which is not null there.
type Push<'a> = Box<dyn Fn(&mut Piece, usize) + 'a>;

/// Fills an empty piece. `path` leads through any structs to the column.
pub(super) fn read(
    mut piece: Piece,
    batch: &RecordBatch,
    path: &[usize],
    column: &Column<'_>,
) -> Result<Piece> {
    let mut array = batch.column(path[0]);
    let mut nulls = Vec::new();
    for &idx in &path[1..] {
        nulls.extend(array.nulls().cloned());
        array = array.as_struct().column(idx);
    }
    let push = pusher(array).map_err(|what| typed::unread(column, what))?;
    // Nulls alone take no room, so their number is not to be trusted with a bitmap.
    if *array.data_type() != DataType::Null {
        nulls.extend(array.logical_nulls());
    }
    for row in 0..array.len() {
        match nulls.iter().any(|nulls| nulls.is_null(row)) {
            true => piece.push_gap(),
            false => push(&mut piece, row),
        }
    }
    Ok(piece)
}

/// How to read `array`, or else what it holds.
fn pusher(array: &dyn Array) -> Result<Push<'_>, &'static str> {
    use DataType::*;
    use TimeUnit::*;
    let (moment, time) =
        (|unit| Scale::Timestamp(per_second(unit)), |unit| Scale::Time(per_second(unit)));
    Ok(match *array.data_type() {
        Null => Box::new(|piece, _| piece.push_gap()),
        Boolean => {
            let array = array.as_boolean();
            Box::new(|piece, row| push(piece, array.value(row).into(), array.value(row)))
        }
        Float16 => floats::<Float16Type>(array),
        Float32 => floats::<Float32Type>(array),
        Float64 => floats::<Float64Type>(array),
        Decimal32(_, scale) => counts::<Decimal32Type>(array, Scale::decimal(scale.into())),
        Decimal64(_, scale) => counts::<Decimal64Type>(array, Scale::decimal(scale.into())),
        Decimal128(_, scale) => counts::<Decimal128Type>(array, Scale::decimal(scale.into())),
        Decimal256(_, scale) => {
            let (array, scale) =
                (array.as_primitive::<Decimal256Type>(), Scale::decimal(scale.into()));
            Box::new(move |piece, row| {
                scale.push_big_endian(piece, &array.value(row).to_be_bytes())
            })
        }
        Date32 => counts::<Date32Type>(array, Scale::Date(1.0)),
        Date64 => counts::<Date64Type>(array, Scale::Date(SECONDS_PER_DAY * MILLIS)),
        Timestamp(unit @ Second, _) => counts::<TimestampSecondType>(array, moment(unit)),
        Timestamp(unit @ Millisecond, _) => counts::<TimestampMillisecondType>(array, moment(unit)),
        Timestamp(unit @ Microsecond, _) => counts::<TimestampMicrosecondType>(array, moment(unit)),
        Timestamp(unit @ Nanosecond, _) => counts::<TimestampNanosecondType>(array, moment(unit)),
        Time32(unit @ Second) => counts::<Time32SecondType>(array, time(unit)),
        Time32(unit @ Millisecond) => counts::<Time32MillisecondType>(array, time(unit)),
        Time64(unit @ Microsecond) => counts::<Time64MicrosecondType>(array, time(unit)),
        Time64(unit @ Nanosecond) => counts::<Time64NanosecondType>(array, time(unit)),
        Duration(unit @ Second) => counts::<DurationSecondType>(array, time(unit)),
        Duration(unit @ Millisecond) => counts::<DurationMillisecondType>(array, time(unit)),
        Duration(unit @ Microsecond) => counts::<DurationMicrosecondType>(array, time(unit)),
        Duration(unit @ Nanosecond) => counts::<DurationNanosecondType>(array, time(unit)),
        Utf8 => texts(|row| array.as_string::<i32>().value(row).as_bytes()),
        LargeUtf8 => texts(|row| array.as_string::<i64>().value(row).as_bytes()),
        Utf8View => texts(|row| array.as_string_view().value(row).as_bytes()),
        Binary => texts(|row| array.as_binary::<i32>().value(row)),
        LargeBinary => texts(|row| array.as_binary::<i64>().value(row)),
        BinaryView => texts(|row| array.as_binary_view().value(row)),
        FixedSizeBinary(_) => return Err("raw bytes"),
        Interval(_) => return Err("calendar intervals"),
        Union(..) => return Err("unions"),
        RunEndEncoded(..) => return Err("run-end encoded values"),
        Dictionary(..) => downcast_dictionary_array! {
            array => {
                let push = pusher(array.values())?;
                Box::new(move |piece, row| push(piece, array.keys().value(row) as usize))
            }
            _ => return Err("a dictionary"),
        },
        _ => downcast_integer_array! {
            array => Box::new(|piece, row| Scale::Whole.push(piece, array.value(row).into())),
            _ => return Err("lists or maps"),
        },
    })
}

fn floats<T: ArrowPrimitiveType<Native: Into<f64> + std::fmt::Display>>(
    array: &dyn Array,
) -> Push<'_> {
    let values = array.as_primitive::<T>().values();
    Box::new(|piece, row| push(piece, values[row].into(), values[row]))
}

fn counts<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array, scale: Scale) -> Push<'_> {
    let values = array.as_primitive::<T>().values();
    Box::new(move |piece, row| scale.push(piece, values[row].into()))
}

fn texts<'a>(text: impl Fn(usize) -> &'a [u8] + 'a) -> Push<'a> {
    Box::new(move |piece, row| typed::push_string(piece, text(row)))
}
