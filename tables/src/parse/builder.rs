//! What each sort of cell comes to. Every format's cells pass through here.
//!
//! Only raw text has spellings for a missing value and a guessed decimal mark. A typed string is
//! still read as a number, a date or a boolean unless its column is text.

use std::ops::Range;

use hedgerow_core::data::{Categories, DecimalMark, Schema};
use serde::{Deserialize, Serialize};

use super::chunk::{ColumnChunk, Word};
use crate::batch::{Column, RawText, Value, Values};
use crate::cell::{self, Cell, Clue, Decimals, Notation, Plain, Shape};

/// How to read a column's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    /// As whatever they turn out to be.
    Unknown,
    Numbers,
    Text,
}

pub(crate) struct Rules<'a> {
    pub(crate) kind: Kind,
    pub(crate) notation: &'a Notation,
    pub(crate) known: Option<Known<'a>>,
    /// Whether a row is left out if it has no value here.
    pub(crate) is_label: bool,
}

/// The levels that a model has for a feature, or its classes.
#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    schema: &'a Schema,
    feature_idx: Option<usize>,
    pub(crate) names: &'a [String],
}

impl<'a> Known<'a> {
    pub(crate) fn levels(schema: &'a Schema, feature_idx: usize) -> Option<Self> {
        let Categories::Named(names) = schema.categories(feature_idx)? else { return None };
        Some(Self { schema, feature_idx: Some(feature_idx), names })
    }

    pub(crate) fn classes(schema: &'a Schema) -> Option<Self> {
        Some(Self { schema, feature_idx: None, names: schema.classes()? })
    }

    /// The model's own name for a word, which may differ from it in case or spelling.
    pub(crate) fn find(self, word: &str) -> Option<&'a str> {
        let code = match self.feature_idx {
            Some(feature_idx) => self.schema.find_level(feature_idx, word),
            None => self.schema.find_class(word),
        };
        Some(&self.names[code?])
    }

    /// The level that a typed number stands for, if it is not spelled as that number would be.
    fn find_number(self, number: f64) -> Option<&'a str> {
        Some(&self.names[self.schema.find_level_by_number(self.feature_idx?, number)?])
    }

    fn has(self, word: &[u8]) -> bool {
        str::from_utf8(word).is_ok_and(|word| self.find(word) == Some(word))
    }
}

pub(super) struct ChunkBuilder<'a> {
    rules: &'a Rules<'a>,
    chunk: ColumnChunk,
    /// The plain numbers whose clues have been noted.
    familiar: Shape,
    /// A bit for each spelling of a missing value that has been found to be no level.
    missing_words: u16,
}

impl<'a> ChunkBuilder<'a> {
    pub(super) fn new(rules: &'a Rules<'a>, n_rows: usize) -> Self {
        let chunk = ColumnChunk { values: Vec::with_capacity(n_rows), ..ColumnChunk::default() };
        Self { rules, chunk, familiar: Shape::default(), missing_words: 0 }
    }

    pub(super) fn finish(self) -> ColumnChunk {
        self.chunk
    }

    /// `decimals` is space to work in.
    #[inline]
    pub(super) fn push_rows(
        &mut self,
        column: &Column<'_>,
        rows: Range<usize>,
        decimals: &mut Decimals,
    ) {
        let is_text = self.rules.kind == Kind::Text;
        match &column.values {
            &Values::RawText(text) if is_text => {
                text.fields(rows).for_each(|own| self.push_raw(&text.content(own)))
            }
            &Values::RawText(text) => self.push_fields(text, rows, decimals),
            Values::Floats(own) if !is_text => self.push_array(column, own, rows, f64::from),
            Values::Doubles(own) if !is_text => self.push_array(column, own, rows, |x| x),
            Values::Integers(own) if !is_text => self.push_array(column, own, rows, |x| x as f64),
            Values::Booleans(own) if !is_text => {
                self.chunk.seen.typed_booleans = true;
                self.push_array(column, own, rows, f64::from);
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
    fn push_fields(&mut self, column: RawText<'_>, rows: Range<usize>, decimals: &mut Decimals) {
        decimals.read(column.text, column.fields(rows.clone()));
        if let Some(values) = decimals.all()
            && self.familiar.covers_all(decimals, values)
            && self.rules.notation.markers.is_empty()
        {
            return self.chunk.narrowing.narrow_all(values, &mut self.chunk.values);
        }
        for (idx, field) in column.fields(rows).enumerate() {
            let plain = || Plain::of(column.text, column.bare(field.clone()).0);
            // Among words, a cell is first looked up as one.
            let is_word = self.chunk.n_words > self.chunk.n_numbers();
            match decimals
                .number(idx, &column.text[field.clone()])
                .or_else(|| (!is_word).then(plain)?)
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
                masked.for_each(|(own, &is_null)| *own = if is_null { f64::NAN } else { *own });
            }
            self.push_typed(&mut numbers);
        }
    }

    /// Adds typed numbers to a column that is not text.
    fn push_typed(&mut self, numbers: &mut [f64]) {
        let (notation, ColumnChunk { values, narrowing, clues, n_missing, .. }) =
            (self.rules.notation, &mut self.chunk);
        if !notation.markers.is_empty() {
            numbers
                .iter_mut()
                .filter(|own| notation.marks_number(**own))
                .for_each(|own| *own = f64::NAN);
        }
        let start = values.len();
        narrowing.narrow_all(numbers, values);
        let added = &values[start..];
        *n_missing += added.iter().filter(|value| value.is_nan()).count();
        if !clues.has(Clue::Number) {
            let other =
                added.iter().position(|&value| value != 0.0 && value != 1.0 && !value.is_nan());
            let one = || Some((Clue::One, added.iter().position(|&value| value == 1.0)?));
            if let Some((clue, idx)) = other.map(|idx| (Clue::Number, idx)).or_else(one)
                && !clues.has(clue)
            {
                clues.note(clue, start + idx, added[idx].to_string().as_bytes());
            }
        }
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
            Value::Boolean(truth) => truth.into(),
        };
        let Rules { kind, notation, known, .. } = *self.rules;
        self.chunk.seen.typed_booleans |= matches!(value, Value::Boolean(_));
        self.chunk.seen.typed_fractions |= number.fract().abs() > 0.0;
        match *value {
            _ if number.is_nan() || notation.marks_number(number) => self.push_missing(),
            // A model of format 1 may have days or seconds as its levels.
            Value::Time(..) if known.is_some_and(|own| own.has(number.to_string().as_bytes())) => {
                self.push_word(number.to_string().as_bytes());
            }
            _ if kind == Kind::Text => {
                let spelling = value.spelling();
                let padded =
                    known.filter(|own| !own.has(&spelling)).and_then(|own| own.find_number(number));
                self.push_word(padded.map_or(&spelling, str::as_bytes));
            }
            Value::Time(_, unit) => {
                let ColumnChunk { clues, values, .. } = &mut self.chunk;
                let number = notation.read_time(number, unit, |clue| {
                    if !clues.has(clue) {
                        clues.note(clue, values.len(), &value.spelling());
                    }
                });
                self.push_number(number);
            }
            _ => self.push_typed(&mut [number]),
        }
    }

    /// Adds a number that a program wrote as text, to a column that is not text.
    #[inline]
    fn push_plain(&mut self, number: Plain<'_>) {
        let notation = self.rules.notation;
        if self.familiar.covers(number) && !notation.marks_number(number.value) {
            return self.push_number(number.value);
        }
        let n_missing = self.chunk.n_missing;
        self.push_raw(number.text);
        let shape = Shape::of(number);
        // Under a decimal comma, every plain number must be looked at.
        if self.chunk.n_missing == n_missing
            && !(shape.is_lone_point() && notation.groups_by(DecimalMark::Point))
        {
            self.familiar.add(shape);
        }
    }

    fn push_raw(&mut self, text: &[u8]) {
        let (text, Rules { kind, notation, known, .. }) = (cell::trimmed(text), self.rules);
        if let Some(word) = self.chunk.words.get(text) {
            return self.push_code(word.code as f32);
        }
        if text.is_empty() || notation.marks_text(text) {
            self.chunk.seen.blanks |= text.is_empty();
            return self.push_missing();
        }
        let is_known = |text| known.is_some_and(|known| known.has(text));
        if let Some(bit) = cell::missing_word(text).map(|idx| 1 << idx)
            && (self.missing_words & bit != 0 || !(notation.keeps_missing_words || is_known(text)))
        {
            (self.missing_words, self.chunk.seen.missing_words) = (self.missing_words | bit, true);
            return self.push_missing();
        }
        if *kind != Kind::Text {
            match self.read(text) {
                Some(number) => return self.push_number(number),
                None if cell::missing_or_word(text) != Cell::Word => {
                    return self.push_doubtful_missing();
                }
                None => {}
            }
        }
        let name = cell::category_name(text);
        self.push_word(if *name != *text && is_known(text) { text } else { &name });
    }

    fn push_string(&mut self, text: &[u8]) {
        if let Some(word) = self.chunk.words.get(text) {
            return self.push_code(word.code as f32);
        }
        let (trimmed, Rules { kind, notation, is_label, .. }) = (cell::trimmed(text), self.rules);
        self.chunk.seen.typed_strings = true;
        if notation.marks_text(trimmed) || (*is_label && trimmed.is_empty()) {
            return self.push_missing();
        }
        if *kind == Kind::Text {
            return self.push_word(text);
        }
        if let Some(number) = Plain::of(trimmed, 0..trimmed.len()) {
            return self.push_plain(number);
        }
        if cell::is_one_of(trimmed, &["", "nan"]) {
            return self.push_doubtful_missing();
        }
        let mut needs_guess = false;
        let comma = [Clue::Needs(DecimalMark::Comma), Clue::Lone(DecimalMark::Comma)];
        if !notation.is_mark_stated && memchr::memchr2(b',', b'.', trimmed).is_some() {
            notation.read(trimmed, |clue| needs_guess |= comma.contains(&clue));
        }
        match (!needs_guess).then(|| self.read(trimmed)).flatten() {
            Some(number) => self.push_number(number),
            None => self.push_word(text),
        }
    }

    /// The value of a trimmed cell, if it has one, whose clues are then noted.
    fn read(&mut self, text: &[u8]) -> Option<f64> {
        let ColumnChunk { clues, n_answers, values, .. } = &mut self.chunk;
        self.rules.notation.read(text, |clue| {
            *n_answers += usize::from(clue.is_answer());
            clues.note(clue, values.len(), text);
        })
    }

    #[inline]
    fn push_number(&mut self, number: f64) {
        self.chunk.values.push(self.chunk.narrowing.narrow(number));
    }

    fn push_word(&mut self, text: &[u8]) {
        let ColumnChunk { words, values, .. } = &mut self.chunk;
        let code = words.get(text).map(|word| word.code).unwrap_or_else(|| {
            words.insert(text.into(), Word { code: words.len(), first_row: values.len() });
            words.len() - 1
        });
        self.push_code(code as f32);
    }

    fn push_code(&mut self, code: f32) {
        self.chunk.n_words += 1;
        self.chunk.values.push(code);
    }

    fn push_doubtful_missing(&mut self) {
        self.chunk.seen.doubtful_missing = true;
        self.push_missing();
    }

    fn push_missing(&mut self) {
        self.chunk.n_missing += 1;
        self.chunk.values.push(f32::NAN);
    }
}
