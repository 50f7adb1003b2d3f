//! The types that a parameter can have, and how each is parsed and printed.

use std::ops::Deref;
use std::path::PathBuf;

/// A type that a parameter can have. Derive it for an enum whose variants have no fields.
pub trait ParamValue: Sized {
    /// Whether repeats of the name join into one comma-separated list, or the last one wins.
    const ACCUMULATES: bool = false;

    /// Whether [`update`](Self::update) adds to the value.
    const IS_REPEATABLE: bool = false;

    /// Parses `text`, or returns `None` if it is not a valid value.
    fn parse(text: &str) -> Option<Self>;

    /// Describes the valid values, to follow "expected" in an error: "a whole number".
    fn expected() -> String;

    /// The value as a user would write it.
    fn show(&self) -> String;

    /// Combines this value with one given later. By default the later one wins.
    fn update(&mut self, later: Self) {
        *self = later;
    }

    /// The numbers in the value, to which the declared range applies.
    fn numbers(&self) -> Vec<f64> {
        Vec::new()
    }
}

macro_rules! numbers {
    ($expected:literal: $($type:ty),*) => {$(
        impl ParamValue for $type {
            fn parse(text: &str) -> Option<Self> {
                text.parse().ok()
            }

            fn expected() -> String {
                $expected.to_owned()
            }

            fn show(&self) -> String {
                self.to_string()
            }

            fn numbers(&self) -> Vec<f64> {
                vec![*self as f64]
            }
        }
    )*};
}

numbers!("a number": f32, f64);
numbers!("a whole number": i32, i64);
numbers!("a whole number, not negative": u32, u64, usize);

impl ParamValue for bool {
    fn parse(text: &str) -> Option<Self> {
        match text.to_ascii_lowercase().as_str() {
            "1" | "true" => Some(true),
            "0" | "false" => Some(false),
            _ => None,
        }
    }

    fn expected() -> String {
        "true or false".to_owned()
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

impl ParamValue for String {
    fn parse(text: &str) -> Option<Self> {
        Some(text.to_owned())
    }

    fn expected() -> String {
        "a name".to_owned()
    }

    fn show(&self) -> String {
        self.clone()
    }
}

impl ParamValue for PathBuf {
    fn parse(text: &str) -> Option<Self> {
        Some(text.into())
    }

    fn expected() -> String {
        "a path".to_owned()
    }

    fn show(&self) -> String {
        self.display().to_string()
    }
}

impl<T: ParamValue> ParamValue for Option<T> {
    fn parse(text: &str) -> Option<Self> {
        T::parse(text).map(Some)
    }

    fn expected() -> String {
        T::expected()
    }

    fn show(&self) -> String {
        self.as_ref().map(T::show).unwrap_or_default()
    }

    fn numbers(&self) -> Vec<f64> {
        self.iter().flat_map(T::numbers).collect()
    }
}

/// One item, or a list as JSON or Python would print it: `[a, b]`, `(a, b)`, `(a,)`, `a,b`.
impl<T: ParamValue> ParamValue for Vec<T> {
    fn parse(text: &str) -> Option<Self> {
        let inside = |open, close| text.strip_prefix(open)?.strip_suffix(close);
        let items = inside('[', ']').or_else(|| inside('(', ')')).unwrap_or(text).trim();
        let mut depth = 0;
        let at_top_level_comma = |letter| {
            depth +=
                i32::from(matches!(letter, '[' | '(')) - i32::from(matches!(letter, ']' | ')'));
            letter == ',' && depth == 0
        };
        let unquoted = |item| str::trim(item).trim_matches(['\'', '"']);
        items.split_terminator(at_top_level_comma).map(|item| T::parse(unquoted(item))).collect()
    }

    fn expected() -> String {
        format!("a list like [a,b], each {}", T::expected())
    }

    fn show(&self) -> String {
        match self.as_slice() {
            [] => String::new(),
            items => format!("[{}]", items.iter().map(T::show).collect::<Vec<_>>().join(",")),
        }
    }

    fn numbers(&self) -> Vec<f64> {
        self.iter().flat_map(T::numbers).collect()
    }
}

/// One item for each time that an option is set. An item may hold any text, commas included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Repeated(pub Vec<String>);

impl Deref for Repeated {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl ParamValue for Repeated {
    const IS_REPEATABLE: bool = true;

    fn parse(text: &str) -> Option<Self> {
        Some(Self(vec![text.to_owned()]))
    }

    fn expected() -> String {
        "any text".to_owned()
    }

    fn show(&self) -> String {
        self.0.show()
    }

    fn update(&mut self, later: Self) {
        self.0.extend(later.0);
    }
}

/// Distinct names in order, which add up when the parameter is repeated.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Names(Vec<String>);

impl Deref for Names {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl ParamValue for Names {
    const ACCUMULATES: bool = true;

    fn parse(text: &str) -> Option<Self> {
        let mut names: Vec<String> = Vec::new();
        for name in text.split(|letter: char| letter.is_whitespace() || ",[]()'\"".contains(letter))
        {
            if !name.is_empty() && !names.iter().any(|known| known == name) {
                names.push(name.to_owned());
            }
        }
        Some(Self(names))
    }

    fn expected() -> String {
        "one or more names".to_owned()
    }

    fn show(&self) -> String {
        self.0.join(",")
    }
}
