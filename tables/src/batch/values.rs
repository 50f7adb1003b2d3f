//! One column of a batch or a data frame, in the type that its format gives it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use hedgerow_core::data::Unit;
use hedgerow_support::memory::prefetch;

use crate::cell;

/// A column's values and its null mask.
#[derive(Clone, Debug)]
pub struct Column<'a> {
    /// A value for each row. The value of a null row is ignored.
    pub values: Values<'a>,
    /// Whether each row is null. `None` means that no row is.
    pub nulls: Option<Cow<'a, [bool]>>,
}

/// The values of one column.
#[derive(Clone, Debug)]
pub enum Values<'a> {
    /// 32-bit floats. NaN is a missing value.
    Floats(Cow<'a, [f32]>),
    /// 64-bit floats. NaN is a missing value.
    Doubles(Cow<'a, [f64]>),
    /// 64-bit integers.
    Integers(Cow<'a, [i64]>),
    /// Booleans.
    Booleans(Cow<'a, [bool]>),
    /// Dates, timestamps in UTC, times of day or durations.
    Times {
        /// Ticks since 1970, or since midnight. `i64::MIN` is a missing value, like NumPy's `NaT`.
        ticks: Cow<'a, [i64]>,
        /// Whether the values are dates, timestamps or times.
        unit: Unit,
        /// The number of ticks in a day for dates, and otherwise in a second.
        per_unit: f64,
    },
    /// Strings from a typed format. `NA` is an ordinary value, and spaces are kept.
    Strings(Strings),
    /// Dictionary-encoded values.
    Dictionary {
        /// Each row's index into `levels`. A negative code is a missing value.
        codes: Cow<'a, [i32]>,
        /// The values that the codes refer to.
        levels: Arc<Column<'static>>,
    },
    /// Unparsed fields of delimited text.
    RawText(RawText<'a>),
    /// Cells whose types may differ from row to row.
    Mixed(Vec<Value<'a>>),
    /// This number of rows, all null.
    Nulls(usize),
}

/// One cell.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// A missing value.
    Null,
    /// A 32-bit float. NaN is a missing value.
    Float(f32),
    /// A 64-bit float. NaN is a missing value.
    Double(f64),
    /// An integer.
    Integer(i128),
    /// A boolean.
    Boolean(bool),
    /// A date in days since 1970, or a timestamp or a time in seconds.
    Time(f64, Unit),
    /// A UTF-8 string from a typed format.
    String(Cow<'a, [u8]>),
    /// Untyped UTF-8 text, which may turn out to be a number in some locale or a missing value.
    RawText(Cow<'a, [u8]>),
}

impl<'a> From<Values<'a>> for Column<'a> {
    fn from(values: Values<'a>) -> Self {
        Self { values, nulls: None }
    }
}

impl Column<'_> {
    pub(crate) fn n_rows(&self) -> usize {
        match &self.values {
            Values::Floats(values) => values.len(),
            Values::Doubles(values) => values.len(),
            Values::Integers(values) | Values::Times { ticks: values, .. } => values.len(),
            Values::Booleans(values) => values.len(),
            Values::Strings(strings) => strings.ends.len(),
            Values::Dictionary { codes, .. } => codes.len(),
            Values::RawText(text) => text.starts.len() / text.stride,
            Values::Mixed(values) => values.len(),
            &Values::Nulls(n_rows) => n_rows,
        }
    }

    /// The bytes in the strings of all rows. A dictionary's level counts once for each row that
    /// refers to it, since it is read as often.
    pub(crate) fn text_len(&self) -> u64 {
        let len = |row| self.get(row).text_len();
        match &self.values {
            Values::Strings(strings) => strings.bytes.len() as u64,
            Values::Dictionary { .. } | Values::Mixed(_) => (0..self.n_rows()).map(len).sum(),
            _ => 0,
        }
    }

    pub(crate) fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls[row])
    }

    /// The cell in `row`.
    ///
    /// # Panics
    ///
    /// If `row` is out of range, or if its dictionary code is.
    #[inline]
    pub fn get(&self, row: usize) -> Value<'_> {
        match &self.values {
            _ if self.is_null(row) => Value::Null,
            Values::Floats(values) => Value::Float(values[row]),
            Values::Doubles(values) => Value::Double(values[row]),
            Values::Integers(values) => Value::Integer(values[row].into()),
            Values::Booleans(values) => Value::Boolean(values[row]),
            Values::Times { ticks, unit, per_unit } => match ticks[row] {
                i64::MIN => Value::Null,
                ticks => Value::Time(in_units(ticks, *per_unit), *unit),
            },
            Values::Strings(strings) => Value::String(strings.get(row).into()),
            Values::Dictionary { codes, levels } => {
                usize::try_from(codes[row]).map_or(Value::Null, |code| levels.get(code))
            }
            Values::RawText(text) => {
                let starts = &text.starts[row * text.stride + text.position..];
                Value::RawText(text.content(starts[0] as usize..starts[1] as usize - 1))
            }
            Values::Mixed(values) => values[row].borrowed(),
            Values::Nulls(_) => Value::Null,
        }
    }
}

/// Ticks as days or seconds. Nanoseconds since 1970 do not fit an `f64`, and rounding them first
/// would give another number than the same time in text does.
#[inline]
fn in_units(ticks: i64, per_unit: f64) -> f64 {
    match per_unit as i64 {
        whole @ 2.. if ticks.unsigned_abs() >> f64::MANTISSA_DIGITS > 0 => {
            (ticks / whole) as f64 + (ticks % whole) as f64 / per_unit
        }
        _ => ticks as f64 / per_unit,
    }
}

impl Value<'_> {
    pub(crate) fn borrowed(&self) -> Value<'_> {
        match self {
            Self::String(text) => Value::String(Cow::Borrowed(text)),
            Self::RawText(text) => Value::RawText(Cow::Borrowed(text)),
            other => other.clone(),
        }
    }

    /// The length of a string, and 0 for any other value.
    pub(crate) fn text_len(&self) -> u64 {
        match self {
            Self::String(text) | Self::RawText(text) => text.len() as u64,
            _ => 0,
        }
    }

    pub(crate) fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Float(number) => Value::Float(number),
            Self::Double(number) => Value::Double(number),
            Self::Integer(number) => Value::Integer(number),
            Self::Boolean(boolean) => Value::Boolean(boolean),
            Self::Time(number, unit) => Value::Time(number, unit),
            Self::String(text) => Value::String(text.into_owned().into()),
            Self::RawText(text) => Value::RawText(text.into_owned().into()),
        }
    }

    /// The value as a category name or a column name. The text is the same for every format.
    pub(crate) fn to_text(&self) -> Cow<'_, [u8]> {
        let text = match *self {
            Self::String(ref text) => return Cow::Borrowed(text),
            Self::RawText(ref text) => return cell::trimmed(text).into(),
            Self::Null => String::new(),
            Self::Float(number) => number.to_string(),
            Self::Double(number) => number.to_string(),
            Self::Integer(number) => number.to_string(),
            Self::Boolean(boolean) => boolean.to_string(),
            Self::Time(number, unit) => cell::format_time(number, unit),
        };
        text.into_bytes().into()
    }
}

/// UTF-8 strings, stored end to end in one buffer.
#[derive(Clone, Debug, Default)]
pub struct Strings {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Strings {
    /// Adds a row.
    pub fn push(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(text);
        self.ends.push(self.bytes.len());
    }

    fn get(&self, row: usize) -> &[u8] {
        &self.bytes[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }
}

impl<T: AsRef<[u8]>> FromIterator<T> for Strings {
    fn from_iter<I: IntoIterator<Item = T>>(texts: I) -> Self {
        let mut strings = Self::default();
        texts.into_iter().for_each(|text| strings.push(text.as_ref()));
        strings
    }
}

/// One column of delimited text. It borrows the fields from the file's text without copying them.
#[derive(Clone, Copy, Debug)]
pub struct RawText<'a> {
    pub(crate) text: &'a [u8],
    /// For each row, the offset of each field and then one offset past the last field's delimiter.
    pub(crate) starts: &'a [u32],
    pub(crate) stride: usize,
    pub(crate) position: usize,
}

impl<'a> RawText<'a> {
    /// The range of a field without its surrounding spaces and quotes, and whether it was quoted.
    #[inline]
    pub(crate) fn bare(self, field: Range<usize>) -> (Range<usize>, bool) {
        let written = self.text[field.clone()].trim_ascii_start();
        let start = field.end - written.len();
        match written.trim_ascii_end() {
            [b'"', inside @ .., b'"'] => (start + 1..start + 1 + inside.len(), true),
            bare => (start..start + bare.len(), false),
        }
    }

    /// The text of a field, unquoted. A doubled quote within quotes becomes one.
    #[inline]
    pub(crate) fn content(self, field: Range<usize>) -> Cow<'a, [u8]> {
        let (bare, is_quoted) = self.bare(field);
        let text = &self.text[bare];
        if !is_quoted || !text.contains(&b'"') {
            return text.into();
        }
        let pieces: Vec<_> = text.split(|&byte| byte == b'"').step_by(2).collect();
        pieces.join(&b'"').into()
    }

    /// Prefetches the text of `rows`. The work is cut into `n_shares` parts, of which this call
    /// does part `share_idx`.
    #[inline]
    pub(crate) fn prefetch(self, rows: Range<usize>, share_idx: usize, n_shares: usize) {
        const CACHE_LINE: usize = 64;
        let Some(starts @ [first, .., last]) =
            self.starts.get(rows.start * self.stride..rows.end * self.stride)
        else {
            return;
        };
        let lines = |len: usize| (share_idx * CACHE_LINE..len).step_by(n_shares * CACHE_LINE);
        lines((last - first) as usize).for_each(|at| prefetch(self.text, *first as usize + at));
        lines(size_of_val(starts)).for_each(|at| prefetch(starts, at / size_of::<u32>()));
    }

    /// The byte range of this column's field in each of `rows`.
    #[inline]
    pub(crate) fn fields(
        self,
        rows: Range<usize>,
    ) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        let Self { starts, stride, position, .. } = self;
        let rows = starts[rows.start * stride..rows.end * stride].chunks_exact(stride);
        rows.map(move |starts| starts[position] as usize..starts[position + 1] as usize - 1)
    }
}
