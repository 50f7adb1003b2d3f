//! Converts an Arrow array of any flat type to a column.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, downcast_integer_array};
use arrow_schema::{DataType, TimeUnit};
use hedgerow_core::data::Unit;
use hedgerow_core::{Error, Result};
use hedgerow_support::limits;

use crate::batch::{Column, Value, Values};
use crate::cell::SECONDS_PER_DAY;
use crate::io::Allowance;
use crate::sources::scale::Scale;

/// A description of the type, if it is unsupported.
pub(super) fn unreadable(data_type: &DataType) -> Option<&'static str> {
    match data_type {
        DataType::FixedSizeBinary(_) => Some("raw bytes"),
        DataType::Interval(_) => Some("calendar intervals"),
        DataType::Union(..) => Some("unions"),
        DataType::RunEndEncoded(..) => Some("run-end encoded values"),
        DataType::Dictionary(_, levels) => unreadable(levels),
        other => other.is_nested().then_some("lists or maps"),
    }
}

/// Counts the strings that an array's rows stand for. Any number of views or dictionary keys may
/// share one, so they may dwarf the array.
pub(super) fn check_strings(array: &dyn Array, allowance: &Allowance) -> Result<()> {
    /// A string up to this long costs about as much as any cell, and cells are counted already.
    const SHORT: u64 = 64;
    if let Some(views) = array.as_binary_view_opt() {
        let (len, size) = (views.lengths().map(u64::from).sum(), array.len() as u64);
        return allowance.spend_on("a column of strings", len, size.max(allowance.n_stored()));
    }
    let Some(dictionary) = array.as_any_dictionary_opt() else { return Ok(()) };
    check_strings(dictionary.values(), allowance)?;
    // Every batch gets a copy of the levels.
    allowance.spend(dictionary.values().len() as u64)?;
    let levels = Column::from_arrow(dictionary.values())?;
    allowance.spend(levels.text_len())?;
    if (0..levels.n_rows()).all(|level| levels.get(level).text_len() <= SHORT) {
        return Ok(());
    }
    allowance.spend(Column::from_arrow(array)?.text_len())
}

impl Column<'static> {
    /// Copies an Arrow array into a column.
    pub fn from_arrow(array: &dyn Array) -> Result<Self> {
        let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
        let nulls = nulls.map(|nulls| nulls.iter().map(|is_valid| !is_valid).collect());
        Ok(Self { values: values(array)?, nulls })
    }
}

fn values(array: &dyn Array) -> Result<Values<'static>> {
    use DataType::*;
    use TimeUnit::*;
    let (timestamp, time) =
        (|tick| Scale::time(Unit::Timestamp, tick), |tick| Scale::time(Unit::Time, tick));
    Ok(match *array.data_type() {
        Null => Values::Nulls(array.len()),
        Boolean => Values::Booleans(array.as_boolean().values().iter().collect()),
        Float16 => {
            Values::Floats(native::<Float16Type>(array).iter().map(|x| x.to_f32()).collect())
        }
        Float32 => Values::Floats(native::<Float32Type>(array).to_vec().into()),
        Float64 => Values::Doubles(native::<Float64Type>(array).to_vec().into()),
        Decimal32(_, scale) => counts::<Decimal32Type>(array, Scale::decimal(scale.into())),
        Decimal64(_, scale) => counts::<Decimal64Type>(array, Scale::decimal(scale.into())),
        Decimal128(_, scale) => counts::<Decimal128Type>(array, Scale::decimal(scale.into())),
        Decimal256(_, scale) => Scale::decimal(scale.into())
            .big_endian(native::<Decimal256Type>(array).iter().map(|count| count.to_be_bytes())),
        Date32 => counts::<Date32Type>(array, Scale::Time(Unit::Date, 1.0)),
        Date64 => counts::<Date64Type>(array, Scale::Time(Unit::Date, SECONDS_PER_DAY * 1e3)),
        Timestamp(tick @ Second, _) => counts::<TimestampSecondType>(array, timestamp(tick)),
        Timestamp(tick @ Millisecond, _) => {
            counts::<TimestampMillisecondType>(array, timestamp(tick))
        }
        Timestamp(tick @ Microsecond, _) => {
            counts::<TimestampMicrosecondType>(array, timestamp(tick))
        }
        Timestamp(tick @ Nanosecond, _) => {
            counts::<TimestampNanosecondType>(array, timestamp(tick))
        }
        Time32(tick @ Second) => counts::<Time32SecondType>(array, time(tick)),
        Time32(tick @ Millisecond) => counts::<Time32MillisecondType>(array, time(tick)),
        Time64(tick @ Microsecond) => counts::<Time64MicrosecondType>(array, time(tick)),
        Time64(tick @ Nanosecond) => counts::<Time64NanosecondType>(array, time(tick)),
        Duration(tick @ Second) => counts::<DurationSecondType>(array, time(tick)),
        Duration(tick @ Millisecond) => counts::<DurationMillisecondType>(array, time(tick)),
        Duration(tick @ Microsecond) => counts::<DurationMicrosecondType>(array, time(tick)),
        Duration(tick @ Nanosecond) => counts::<DurationNanosecondType>(array, time(tick)),
        Utf8 => strings(array.as_string::<i32>()),
        LargeUtf8 => strings(array.as_string::<i64>()),
        Utf8View => strings(array.as_string_view()),
        Binary => strings(array.as_binary::<i32>()),
        LargeBinary => strings(array.as_binary::<i64>()),
        BinaryView => strings(array.as_binary_view()),
        Dictionary(..) => dictionary(array)?,
        ref other => downcast_integer_array! {
            array => Scale::Whole.values(array.values().iter().map(|&count| count.into())),
            _ => {
                let what = unreadable(other).unwrap_or("values of an unknown type");
                return Err(Error::data(format!("a column holds {what}, which cannot be read")));
            }
        },
    })
}

fn dictionary(array: &dyn Array) -> Result<Values<'static>> {
    let array = array.as_any_dictionary();
    let n_levels = array.values().len();
    limits::check("levels in a dictionary", n_levels, i32::MAX as usize)?;
    // A null row's key may be anything.
    let keys = Column::from_arrow(array.keys())?;
    let code = |row| match keys.get(row) {
        Value::Integer(key) if (0..n_levels as i128).contains(&key) => key as i32,
        _ => -1,
    };
    let levels = Arc::new(Column::from_arrow(array.values())?);
    Ok(Values::Dictionary { codes: (0..array.len()).map(code).collect(), levels })
}

fn native<T: ArrowPrimitiveType>(array: &dyn Array) -> &[T::Native] {
    array.as_primitive::<T>().values()
}

fn counts<T: ArrowPrimitiveType<Native: Into<i128>>>(
    array: &dyn Array,
    scale: Scale,
) -> Values<'static> {
    scale.values(native::<T>(array).iter().map(|&count| count.into()))
}

fn strings<'a, T: AsRef<[u8]> + ?Sized + 'a>(
    texts: impl IntoIterator<Item = Option<&'a T>>,
) -> Values<'static> {
    Values::Strings(texts.into_iter().map(|text| text.map_or(&[][..], T::as_ref)).collect())
}
