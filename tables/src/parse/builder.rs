//! Converts cells of every type and format to `f32` values or string codes.
//!
//! Only raw text has missing-value tokens and a guessed decimal mark. A typed string is still
//! parsed as a number, a date or a boolean, unless its column is text.

use std::ops::Range;

use hedgerow_core::data::{Categories, DecimalMark, Schema};
use hedgerow_core::math::MinMax;
use serde::{Deserialize, Serialize};

use super::chunk::{ColumnChunk, StringEntry};
use super::large::LARGE;
use crate::batch::{Column, RawText, Value, Values};
use crate::cell::{self, Cell, DecimalBuffer, Notation, NumberClasses, PlainNumber, TypeHint};

/// Whether a column is parsed as numbers or as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ColumnKind {
    /// Not yet inferred: each cell is parsed as a number if it can be, and otherwise as a string.
    Unknown,
    Numbers,
    Text,
}

/// How to parse one column.
pub(crate) struct ParseRules<'a> {
    pub(crate) kind: ColumnKind,
    pub(crate) notation: &'a Notation,
    pub(crate) known: Option<KnownLevels<'a>>,
    /// What to subtract from each number before it is rounded to `f32`.
    pub(crate) origin: f64,
    /// Whether a row is dropped if its value in this column is missing.
    pub(crate) is_label: bool,
}

/// A model's levels for one feature, or its classes.
#[derive(Clone, Copy)]
pub(crate) struct KnownLevels<'a> {
    schema: &'a Schema,
    feature_idx: Option<usize>,
    pub(crate) names: &'a [String],
}

impl<'a> KnownLevels<'a> {
    pub(crate) fn levels(schema: &'a Schema, feature_idx: usize) -> Option<Self> {
        let Categories::Named(names) = schema.categories(feature_idx)? else { return None };
        Some(Self { schema, feature_idx: Some(feature_idx), names })
    }

    pub(crate) fn classes(schema: &'a Schema) -> Option<Self> {
        Some(Self { schema, feature_idx: None, names: schema.classes()? })
    }

    /// The model's level that matches `string`, which may be written differently, as in another
    /// case.
    pub(crate) fn find(self, string: &str) -> Option<&'a str> {
        let code = match self.feature_idx {
            Some(feature_idx) => self.schema.find_level(feature_idx, string),
            None => self.schema.find_class(string),
        };
        Some(&self.names[code?])
    }

    /// The model's level that has the value `number` but is written differently, such as `010` for
    /// 10.
    fn find_number(self, number: f64) -> Option<&'a str> {
        Some(&self.names[self.schema.find_level_by_number(self.feature_idx?, number)?])
    }

    /// Whether `string` is exactly one of the levels.
    fn has(self, string: &[u8]) -> bool {
        str::from_utf8(string).is_ok_and(|string| self.find(string) == Some(string))
    }
}

/// Builds the [`ColumnChunk`] of one column of one batch.
pub(super) struct ChunkBuilder<'a> {
    rules: &'a ParseRules<'a>,
    chunk: ColumnChunk,
    /// The classes of plain numbers whose hints have been recorded.
    seen_classes: NumberClasses,
    /// A bit for each missing-value token that has been found not to be one of the model's levels.
    missing_tokens: u16,
}

impl<'a> ChunkBuilder<'a> {
    pub(super) fn new(rules: &'a ParseRules<'a>, n_rows: usize) -> Self {
        let chunk = ColumnChunk {
            values: Vec::with_capacity(n_rows),
            origin: rules.origin,
            ..ColumnChunk::default()
        };
        Self { rules, chunk, seen_classes: NumberClasses::default(), missing_tokens: 0 }
    }

    pub(super) fn finish(self) -> ColumnChunk {
        self.chunk
    }

    /// Appends `rows` of `column`. `decimals` is scratch space.
    #[inline]
    pub(super) fn push_rows(
        &mut self,
        column: &Column<'_>,
        rows: Range<usize>,
        decimals: &mut DecimalBuffer,
    ) {
        let is_text = self.rules.kind == ColumnKind::Text;
        match &column.values {
            &Values::RawText(text) if is_text => {
                text.fields(rows).for_each(|field| self.push_raw(&text.content(field)))
            }
            &Values::RawText(text) => self.push_fields(text, rows, decimals),
            Values::Floats(array) if !is_text => self.push_array(column, array, rows, f64::from),
            Values::Doubles(array) if !is_text => self.push_array(column, array, rows, |x| x),
            Values::Integers(array) if !is_text => {
                self.push_array(column, array, rows, |x| x as f64)
            }
            Values::Booleans(array) if !is_text => {
                self.chunk.seen.typed_booleans = true;
                self.push_array(column, array, rows, f64::from);
            }
            Values::Dictionary { codes, levels } if is_text && levels.n_rows() < rows.len() => {
                let mut parsed = vec![None; levels.n_rows()];
                for row in rows {
                    let level = usize::try_from(codes[row]).ok().filter(|_| !column.is_null(row));
                    match level.and_then(|level| parsed[level]) {
                        Some(code) if f32::is_nan(code) => self.push_missing(),
                        Some(code) => self.push_code(code),
                        None => {
                            self.push(&column.get(row));
                            level.inspect(|&level| {
                                parsed[level] = self.chunk.values.last().copied()
                            });
                        }
                    }
                }
            }
            _ => rows.for_each(|row| self.push(&column.get(row))),
        }
    }

    #[inline]
    fn push_fields(
        &mut self,
        column: RawText<'_>,
        rows: Range<usize>,
        decimals: &mut DecimalBuffer,
    ) {
        decimals.read(column.text, column.fields(rows.clone()));
        if let Some(values) = decimals.all()
            && self.seen_classes.covers_all(decimals, values)
            && self.rules.notation.markers.is_empty()
        {
            self.chunk.narrowing.narrow_all(values, &mut self.chunk.values);
            return self.finish_numbers(values);
        }
        for (idx, field) in column.fields(rows).enumerate() {
            let plain = || PlainNumber::of(column.text, column.bare(field.clone()).0);
            // In a column of mostly strings, try the string table before the number parser.
            let is_string = self.chunk.n_strings > self.chunk.n_numbers();
            match decimals
                .number(idx, &column.text[field.clone()])
                .or_else(|| (!is_string).then(plain)?)
            {
                Some(number) => self.push_plain(number),
                None => self.push_raw(&column.content(field)),
            }
        }
    }

    fn push_array<T: Copy>(
        &mut self,
        column: &Column<'_>,
        values: &[T],
        rows: Range<usize>,
        number: impl Fn(T) -> f64,
    ) {
        const TILE_LEN: usize = 256;
        let mut numbers = Vec::with_capacity(TILE_LEN.min(rows.len()));
        for (tile_idx, tile) in values[rows.clone()].chunks(TILE_LEN).enumerate() {
            numbers.clear();
            numbers.extend(tile.iter().map(|&value| number(value)));
            if let Some(nulls) = &column.nulls {
                let masked = numbers.iter_mut().zip(&nulls[rows.start + tile_idx * TILE_LEN..]);
                masked.for_each(|(slot, &is_null)| *slot = if is_null { f64::NAN } else { *slot });
            }
            self.push_typed(&mut numbers);
        }
    }

    /// Appends typed numbers to a column that is not text.
    fn push_typed(&mut self, numbers: &mut [f64]) {
        let (notation, ColumnChunk { values, narrowing, type_hints, n_missing, .. }) =
            (self.rules.notation, &mut self.chunk);
        if !notation.markers.is_empty() {
            numbers
                .iter_mut()
                .filter(|slot| notation.marks_number(**slot))
                .for_each(|slot| *slot = f64::NAN);
        }
        let start = values.len();
        narrowing.narrow_all(numbers, values);
        let added = &values[start..];
        *n_missing += added.iter().filter(|value| value.is_nan()).count();
        if !type_hints.has(TypeHint::Number) {
            let other =
                added.iter().position(|&value| value != 0.0 && value != 1.0 && !value.is_nan());
            let one = || Some((TypeHint::One, added.iter().position(|&value| value == 1.0)?));
            if let Some((hint, idx)) = other.map(|idx| (TypeHint::Number, idx)).or_else(one)
                && !type_hints.has(hint)
            {
                type_hints.note(hint, start + idx, added[idx].to_string().as_bytes());
            }
        }
        self.finish_numbers(numbers);
    }

    fn push(&mut self, value: &Value<'_>) {
        let number = match *value {
            Value::Null => {
                self.chunk.seen.blanks = true;
                return self.push_missing();
            }
            Value::RawText(ref text) => return self.push_raw(text),
            Value::String(ref text) => return self.push_string(text),
            Value::Float(number) => number.into(),
            Value::Double(number) | Value::Time(number, _) => number,
            Value::Integer(number) => number as f64,
            Value::Boolean(boolean) => boolean.into(),
        };
        let ParseRules { kind, notation, known, .. } = *self.rules;
        self.chunk.seen.typed_booleans |= matches!(value, Value::Boolean(_));
        self.chunk.seen.typed_fractions |= number.fract().abs() > 0.0;
        match *value {
            _ if number.is_nan() || notation.marks_number(number) => self.push_missing(),
            // A model of format 1 may have days or seconds as its levels.
            Value::Time(..)
                if known.is_some_and(|levels| levels.has(number.to_string().as_bytes())) =>
            {
                self.push_interned(number.to_string().as_bytes());
            }
            _ if kind == ColumnKind::Text => {
                let text = value.to_text();
                let padded = known
                    .filter(|levels| !levels.has(&text))
                    .and_then(|levels| levels.find_number(number));
                self.push_interned(padded.map_or(&text, str::as_bytes));
            }
            Value::Time(_, unit) => {
                let ColumnChunk { type_hints, values, .. } = &mut self.chunk;
                let number = notation.read_time(number, unit, |hint| {
                    if !type_hints.has(hint) {
                        type_hints.note(hint, values.len(), &value.to_text());
                    }
                });
                self.push_number(number);
            }
            _ => self.push_typed(&mut [number]),
        }
    }

    /// Appends a plain number from raw text to a column that is not text.
    #[inline]
    fn push_plain(&mut self, number: PlainNumber<'_>) {
        let notation = self.rules.notation;
        if self.seen_classes.covers(number) && !notation.marks_number(number.value) {
            return self.push_number(number.value);
        }
        let n_missing = self.chunk.n_missing;
        self.push_raw(number.text);
        let class = NumberClasses::of(number);
        // With a decimal comma, `1.234` is not its plain value, so its class must stay on the slow
        // path.
        if self.chunk.n_missing == n_missing
            && !(class.is_ambiguous_point() && notation.groups_by(DecimalMark::Point))
        {
            self.seen_classes.add(class);
        }
    }

    fn push_raw(&mut self, text: &[u8]) {
        let (text, ParseRules { kind, notation, known, .. }) = (cell::trimmed(text), self.rules);
        if let Some(entry) = self.chunk.strings.get(text) {
            return self.push_code(entry.code as f32);
        }
        if text.is_empty() || notation.marks_text(text) {
            self.chunk.seen.blanks |= text.is_empty();
            return self.push_missing();
        }
        let is_known = |text| known.is_some_and(|known| known.has(text));
        if let Some(bit) = cell::missing_token(text).map(|idx| 1 << idx)
            && (self.missing_tokens & bit != 0
                || !(notation.keeps_missing_tokens || is_known(text)))
        {
            (self.missing_tokens, self.chunk.seen.missing_tokens) =
                (self.missing_tokens | bit, true);
            return self.push_missing();
        }
        if *kind != ColumnKind::Text {
            match self.read(text) {
                Some(number) => return self.push_number(number),
                None if cell::missing_or_string(text) != Cell::String => {
                    return self.push_ambiguous_missing();
                }
                None => {}
            }
        }
        let name = cell::category_name(text);
        self.push_interned(if *name != *text && is_known(text) { text } else { &name });
    }

    fn push_string(&mut self, text: &[u8]) {
        if let Some(entry) = self.chunk.strings.get(text) {
            return self.push_code(entry.code as f32);
        }
        let (trimmed, ParseRules { kind, notation, is_label, .. }) =
            (cell::trimmed(text), self.rules);
        self.chunk.seen.typed_strings = true;
        if notation.marks_text(trimmed) || (*is_label && trimmed.is_empty()) {
            return self.push_missing();
        }
        if *kind == ColumnKind::Text {
            return self.push_interned(text);
        }
        if let Some(number) = PlainNumber::of(trimmed, 0..trimmed.len()) {
            return self.push_plain(number);
        }
        if cell::is_one_of(trimmed, &["", "nan"]) {
            return self.push_ambiguous_missing();
        }
        let mut needs_guess = false;
        let comma = [
            TypeHint::RequiresMark(DecimalMark::Comma),
            TypeHint::AmbiguousMark(DecimalMark::Comma),
        ];
        if !notation.is_mark_stated && memchr::memchr2(b',', b'.', trimmed).is_some() {
            notation.read(trimmed, |hint| needs_guess |= comma.contains(&hint));
        }
        match (!needs_guess).then(|| self.read(trimmed)).flatten() {
            Some(number) => self.push_number(number),
            None => self.push_interned(text),
        }
    }

    /// Parses a trimmed cell as a number, and records its hints.
    fn read(&mut self, text: &[u8]) -> Option<f64> {
        let ColumnChunk { type_hints, n_yes_no, values, .. } = &mut self.chunk;
        self.rules.notation.read(text, |hint| {
            *n_yes_no += usize::from(hint.is_yes_no());
            type_hints.note(hint, values.len(), text);
        })
    }

    #[inline]
    fn push_number(&mut self, number: f64) {
        self.chunk.values.push(self.chunk.narrowing.narrow(number));
        if number.abs() >= LARGE || self.chunk.origin != 0.0 {
            self.shift_and_record(&[number]);
        }
    }

    /// Completes the `numbers` that were just appended, if the column has an origin or large values.
    #[inline]
    fn finish_numbers(&mut self, numbers: &[f64]) {
        let range = self.chunk.narrowing.range();
        if self.chunk.origin != 0.0 || range.is_some_and(|[min, max]| max.larger(-min) >= LARGE) {
            self.shift_and_record(numbers);
        }
    }

    #[inline(never)]
    fn shift_and_record(&mut self, numbers: &[f64]) {
        let ColumnChunk { values, origin, narrowing, large, .. } = &mut self.chunk;
        let shifted = numbers.iter().map(|number| number - *origin);
        if *origin != 0.0 {
            values.truncate(values.len() - numbers.len());
            values.extend(shifted.clone().map(|number| number as f32));
        }
        large.extend(shifted, narrowing);
    }

    fn push_interned(&mut self, text: &[u8]) {
        let ColumnChunk { strings, values, .. } = &mut self.chunk;
        let code = strings.get(text).map(|entry| entry.code).unwrap_or_else(|| {
            strings
                .insert(text.into(), StringEntry { code: strings.len(), first_row: values.len() });
            strings.len() - 1
        });
        self.push_code(code as f32);
    }

    fn push_code(&mut self, code: f32) {
        self.chunk.n_strings += 1;
        self.chunk.values.push(code);
    }

    fn push_ambiguous_missing(&mut self) {
        self.chunk.seen.ambiguous_missing = true;
        self.push_missing();
    }

    fn push_missing(&mut self) {
        self.chunk.n_missing += 1;
        self.chunk.values.push(f32::NAN);
    }
}
