//! Parses the sections of a LightGBM model: blocks of `key=value` lines, and the footer.

use std::collections::BTreeMap;
use std::str::FromStr;

use hedgerow_core::{Error, Result};

use crate::models::common::parse_number;

/// The `key=value` lines of the header or of one tree. A line with no `=` is a key with an empty
/// value.
#[derive(Default)]
pub(super) struct Fields<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Fields<'a> {
    pub(super) fn new(block: &'a str) -> Self {
        let entry = |line: &'a str| line.split_once('=').unwrap_or((line, ""));
        let mut fields = Self::default();
        fields.0.extend(block.lines().map(str::trim_ascii_end).map(entry));
        fields
    }

    pub(super) fn get(&self, key: &str) -> Option<&'a str> {
        self.0.get(key).copied()
    }

    pub(super) fn number<T: FromStr>(&self, key: &str) -> Result<T> {
        parse_number(key, self.get(key).ok_or_else(|| Error::model(format!("it has no {key}")))?)
    }

    /// The items of a space-separated list. An absent key gives an empty list.
    pub(super) fn items(&self, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.get(key).unwrap_or_default().split_ascii_whitespace()
    }

    pub(super) fn numbers<T: FromStr>(&self, key: &str) -> Result<Vec<T>> {
        self.items(key).map(|item| parse_number(key, item)).collect()
    }

    /// A list that must have `len` items.
    pub(super) fn list<T: FromStr>(&self, key: &str, len: usize) -> Result<Vec<T>> {
        match self.numbers(key)? {
            items if items.len() == len => Ok(items),
            items => Err(Error::model(format!("{key} has {} items; expected {len}", items.len()))),
        }
    }
}

/// The text after the trees.
#[derive(Clone, Copy)]
pub(super) struct Footer<'a>(pub(super) &'a str);

impl<'a> Footer<'a> {
    /// Whether the footer ends between sections. Each section is optional, but a file that is cut
    /// within one may have lost its category names.
    pub(super) fn is_whole(self) -> bool {
        let last_line = self.0.trim_ascii_end().lines().next_back().unwrap_or_default();
        last_line.starts_with("pandas_categorical:")
            || last_line == "end of parameters"
            || (self.0.ends_with('\n') && self.line("parameters:").is_none())
    }

    /// The rest of the line that begins with `start`.
    pub(super) fn line(self, start: &str) -> Option<&'a str> {
        self.0.lines().find_map(|line| line.strip_prefix(start))
    }

    /// A training parameter, which is saved as `[name: value]`.
    pub(super) fn param(self, name: &str) -> Option<&'a str> {
        self.line(&format!("[{name}: "))?.strip_suffix(']')
    }
}
