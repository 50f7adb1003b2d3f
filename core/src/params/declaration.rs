//! The run-time half of `#[derive(ParamSet)]`: parses, checks and describes one field.

use super::reader::ParamReader;
use super::set::ParamDoc;
use super::value::ParamValue;
use crate::{Error, Result};

/// One field's `#[param(..)]`, as the derive macro writes it out.
#[doc(hidden)]
pub struct Declaration {
    name: &'static str,
    aliases: &'static [&'static str],
    doc: &'static str,
    value_name: &'static str,
    bounds: Vec<Bound>,
    is_incidental: bool,
}

struct Bound {
    words: &'static str,
    limit: f64,
    holds: fn(&f64, &f64) -> bool,
}

impl Declaration {
    pub fn new(name: &'static str, aliases: &'static [&'static str], doc: &'static str) -> Self {
        Self { name, aliases, doc, value_name: "VALUE", bounds: Vec::new(), is_incidental: false }
    }

    pub fn value_name(self, value_name: &'static str) -> Self {
        Self { value_name, ..self }
    }

    pub fn incidental(self) -> Self {
        Self { is_incidental: true, ..self }
    }

    pub fn min(self, limit: f64) -> Self {
        self.bounded(Bound { words: "at least", limit, holds: f64::ge })
    }

    pub fn max(self, limit: f64) -> Self {
        self.bounded(Bound { words: "at most", limit, holds: f64::le })
    }

    pub fn above(self, limit: f64) -> Self {
        self.bounded(Bound { words: "above", limit, holds: f64::gt })
    }

    pub fn below(self, limit: f64) -> Self {
        self.bounded(Bound { words: "below", limit, holds: f64::lt })
    }

    pub fn describe<T: ParamValue>(&self, default: &T) -> ParamDoc {
        let Self { name, aliases, doc, is_incidental, value_name, .. } = *self;
        let (expected, default) = (self.expected::<T>(), default.show());
        let is_repeatable = T::IS_REPEATABLE;
        ParamDoc { name, aliases, doc, expected, default, is_incidental, value_name, is_repeatable }
    }

    pub fn apply<T: ParamValue>(&self, field: &mut T, reader: &ParamReader) -> Result<()> {
        if let Some((spelling, text)) = reader.take(self.name, self.aliases, T::ACCUMULATES) {
            let value = T::parse(text.trim()).filter(|value| self.allows(value));
            let value = value.ok_or_else(|| self.refusal::<T>(spelling, &text))?;
            if !self.is_incidental && value.show() != field.show() {
                reader.record_setting(self.name, value.show());
            }
            field.update(value);
        }
        Ok(())
    }

    pub fn check<T: ParamValue>(&self, value: &T) -> Result<()> {
        if self.allows(value) { Ok(()) } else { Err(self.refusal::<T>(self.name, &value.show())) }
    }

    fn bounded(mut self, bound: Bound) -> Self {
        self.bounds.push(bound);
        self
    }

    fn allows(&self, value: &impl ParamValue) -> bool {
        let in_range = |number| self.bounds.iter().all(|bound| (bound.holds)(number, &bound.limit));
        value.numbers().iter().all(|number| number.is_finite() && in_range(number))
    }

    fn expected<T: ParamValue>(&self) -> String {
        let kind = T::expected();
        if self.bounds.is_empty() {
            return kind;
        }
        let range: Vec<_> =
            self.bounds.iter().map(|b| format!("{} {}", b.words, b.limit)).collect();
        format!("{}, {}", kind.trim_end_matches(", not negative"), range.join(" and "))
    }

    fn refusal<T: ParamValue>(&self, spelling: &str, text: &str) -> Error {
        Error::param(spelling, format!("got {text:?}; expected {}", self.expected::<T>()))
    }
}
