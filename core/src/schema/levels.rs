//! *Levels* are the values that categories and classes stand for. This matches other data to them.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// The type that a feature's categories, or the classes, had in the training data.
///
/// A schema keeps every level as text: `7`, `0.5`, `true`. This is the type to convert it back to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LevelType {
    /// Strings.
    #[default]
    Text,
    /// Whole numbers.
    Integer,
    /// Numbers, of which some have a fraction.
    Float,
    /// `false` and `true`.
    Boolean,
}

impl LevelType {
    /// Puts levels of this type in their usual order: numbers by value, and the rest by bytes.
    pub fn sort(self, levels: &mut [String]) {
        levels.sort_unstable();
        if self.is_numeric() {
            // Sort by an integer that orders as the floats do. The sort is stable, so ties stay in
            // byte order.
            levels.sort_by_cached_key(|level| {
                let bits = number(level).unwrap_or(f64::NAN).to_bits().cast_signed();
                bits ^ ((bits >> 63) & i64::MAX)
            });
        }
    }

    pub(crate) fn is_text(&self) -> bool {
        *self == Self::Text
    }

    fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Float)
    }

    /// The narrowest type that holds the levels of both.
    pub(crate) fn join(self, other: Self) -> Self {
        match self == other {
            true => self,
            false if self.is_numeric() && other.is_numeric() => Self::Float,
            false => Self::Text,
        }
    }

    /// The narrowest type that holds both this type's levels and `level`.
    pub(crate) fn widened_for(self, level: &str) -> Self {
        self.join(match level {
            "false" | "true" => Self::Boolean,
            _ if level.parse::<i128>().is_ok() => Self::Integer,
            _ if level.parse().is_ok_and(f64::is_finite) => Self::Float,
            _ => Self::Text,
        })
    }

    /// The canonical form of `text`, which all the ways of writing one level share.
    fn key(self, text: &str) -> String {
        let text = folded(text);
        let plain = without_zero_fraction(&text);
        match (self, plain) {
            (Self::Boolean, "1" | "t" | "y" | "yes") => "true".to_owned(),
            (Self::Boolean, "0" | "f" | "n" | "no") => "false".to_owned(),
            // Format 1 kept numbers as text, and Python wrote the small ones with an exponent.
            _ if !self.is_numeric() && !plain.contains("e-") => plain.to_owned(),
            _ if let Ok(whole) = plain.parse::<i128>() => whole.to_string(),
            _ => number(plain).map_or_else(|| plain.to_owned(), |number| number.to_string()),
        }
    }
}

/// `text` in one Unicode form and one case, with single spaces between its words.
pub(crate) fn folded(text: &str) -> String {
    // Go through upper case, where `ß` becomes `SS` and a final sigma is like any other.
    let lower = text.nfkc().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    lower.nfc().collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `3` for `3.0`, which is how a column of whole numbers is written once it has a missing value.
fn without_zero_fraction(text: &str) -> &str {
    match text.split_once('.') {
        Some((whole, fraction))
            if whole.parse::<i128>().is_ok()
                && !fraction.is_empty()
                && fraction.bytes().all(|digit| digit == b'0') =>
        {
            whole
        }
        _ => text,
    }
}

/// Parses a level as a number, with booleans as 0 and 1.
pub(crate) fn number(level: &str) -> Option<f64> {
    let level = level.trim();
    let truth = ["false", "true"].iter().position(|word| level.eq_ignore_ascii_case(word));
    let parsed = || level.parse().ok().filter(|number: &f64| !number.is_nan());
    // Adding zero turns -0 into 0.
    truth.map(|truth| truth as f64).or_else(parsed).map(|number| number + 0.0)
}

/// The lookup tables of one list of levels, each built when it is first needed.
#[derive(Default)]
pub(crate) struct LevelIndex {
    exact: OnceLock<HashMap<String, usize>>,
    /// `None` for a key that several levels have.
    by_key: OnceLock<HashMap<String, Option<usize>>>,
    by_number: OnceLock<Arc<NumberCodes>>,
}

/// The categories of one feature, or the classes, ready to be searched.
#[derive(Clone, Copy)]
pub(crate) struct Levels<'a> {
    pub(crate) names: &'a [String],
    pub(crate) level_type: LevelType,
    pub(crate) index: &'a LevelIndex,
}

impl<'a> Levels<'a> {
    pub(super) fn find_exact(self, text: &str) -> Option<usize> {
        let build = || self.names.iter().cloned().zip(0..).collect();
        self.index.exact.get_or_init(build).get(text).copied()
    }

    pub(crate) fn find(self, text: &str) -> Option<usize> {
        let by_key = || *self.by_key().get(&self.level_type.key(text))?;
        // A float may have been printed from its 32-bit or its 64-bit value.
        let by_number = || {
            let value = number(text).filter(|_| self.level_type == LevelType::Float)?;
            self.by_number().code(value as f32)
        };
        self.find_exact(text).or_else(by_key).or_else(by_number)
    }

    fn by_key(self) -> &'a HashMap<String, Option<usize>> {
        self.index.by_key.get_or_init(|| {
            let mut codes = HashMap::with_capacity(self.names.len());
            for (code, name) in self.names.iter().enumerate() {
                let entry = codes.entry(self.level_type.key(name));
                entry.and_modify(|shared| *shared = None).or_insert(Some(code));
            }
            codes
        })
    }

    pub(crate) fn by_number(self) -> &'a Arc<NumberCodes> {
        self.index.by_number.get_or_init(|| {
            let mut codes = HashMap::new();
            for (code, name) in self.names.iter().enumerate() {
                let Some(value) = number(name) else { continue };
                // `7` wins over `007`. Two numbers that round to one `f32` cannot be told apart.
                let resolve = |(known, shared): &mut (f64, Option<usize>)| match *known == value {
                    true => *shared = self.find_exact(&value.to_string()),
                    false => (*known, *shared) = (f64::NAN, None),
                };
                codes.entry(bits(value as f32)).and_modify(resolve).or_insert((value, Some(code)));
            }
            let unique = codes.into_iter().filter_map(|(bits, (_, code))| Some((bits, code?)));
            Arc::new(NumberCodes(unique.collect()))
        })
    }
}

/// Maps each numeric level, as an `f32`, to its code.
#[derive(Debug)]
pub(crate) struct NumberCodes(HashMap<u32, usize>);

impl NumberCodes {
    pub(crate) fn code(&self, value: f32) -> Option<usize> {
        self.0.get(&bits(value)).copied()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn bits(value: f32) -> u32 {
    (value + 0.0).to_bits()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(level_type: LevelType, names: &[&str], text: &str) -> Option<usize> {
        let names: Vec<String> = names.iter().map(|&name| name.to_owned()).collect();
        Levels { names: &names, level_type, index: &LevelIndex::default() }.find(text)
    }

    #[test]
    fn text_matches_exactly_or_else_in_only_one_way() {
        let towns = ["Zürich", "New York", "Straße", "ely", "Ely", "007", "3"];
        for (text, expected) in [
            ("Zu\u{308}rich", Some(0)),
            (" new\u{a0} YORK", Some(1)),
            ("STRASSE", Some(2)),
            ("Ely", Some(4)),
            ("ELY", None),
            ("Zurich", None),
            ("7", None),
            ("3.0", Some(6)),
        ] {
            assert_eq!(find(LevelType::Text, &towns, text), expected, "{text}");
        }
    }

    #[test]
    fn typed_levels_match_however_they_are_written() {
        let integers = ["7", "1000", "9007199254740993"];
        for (text, expected) in
            [("007", Some(0)), ("1e3", Some(1)), ("7.5", None), ("9007199254740992", None)]
        {
            assert_eq!(find(LevelType::Integer, &integers, text), expected, "{text}");
        }
        assert_eq!(find(LevelType::Float, &["0.1", "2"], "0.10000000149011612"), Some(0));
        assert_eq!(find(LevelType::Boolean, &["false", "true"], "1.0"), Some(1));
        assert_eq!(find(LevelType::Boolean, &["false", "true"], "No"), Some(0));
    }

    #[test]
    fn numbers_sort_by_value() {
        let mut levels = ["10", "-1", "2", "-20", "0.5"].map(String::from);
        LevelType::Float.sort(&mut levels);
        assert_eq!(levels, ["-20", "-1", "0.5", "2", "10"]);
    }
}
