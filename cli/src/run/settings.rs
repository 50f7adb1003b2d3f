//! The grammar of XGBoost's config files: a `name = value` on each line, either of which may be in
//! quotes, and `#` before a comment.

use std::fmt::Display;
use std::path::Path;

use hedgerow::{Error, ParamValue};

use crate::error::{CliError, CliResult};

const QUOTES: [char; 2] = ['"', '\''];

/// One `name = value`.
pub(super) struct Setting {
    pub(super) name: String,
    pub(super) value: String,
    /// The file and line, or "the command line", for error messages.
    location: String,
}

impl Setting {
    pub(super) fn parse<T: ParamValue>(&self) -> CliResult<T> {
        T::parse(&self.value).ok_or_else(|| self.unexpected(&T::expected()))
    }

    pub(super) fn unexpected(&self, expected: &str) -> CliError {
        self.error(format_args!("{} is {:?}; expected {expected}", self.name, self.value))
    }

    pub(super) fn error(&self, problem: impl Display) -> CliError {
        CliError::Usage(format!("{}: {problem}", self.location))
    }
}

/// The settings of a file, and then those of the command line.
pub(super) fn read(path: &Path, arguments: &[String]) -> CliResult<Vec<Setting>> {
    let bytes = std::fs::read(path).map_err(|error| Error::from(error).in_file(path))?;
    // An old file's comments may be in any encoding.
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
    let mut settings = Vec::new();
    for (line_idx, line) in text.trim_start_matches('\u{feff}').split(['\n', '\r']).enumerate() {
        let location = format!("{}, line {}", path.display(), line_idx + 1);
        if !is_blank(line) {
            let (name, value) = parse_line(line)
                .map_err(|problem| CliError::Usage(format!("{location}: {problem}")))?;
            settings.push(Setting { name: name.to_owned(), value: value.to_owned(), location });
        }
    }
    for argument in arguments {
        let location = "the command line".to_owned();
        let Some((name, value)) = argument.split_once('=') else {
            return Err(CliError::Usage(format!("got {argument:?}; expected name=value")));
        };
        settings.push(Setting { name: name.to_owned(), value: value.to_owned(), location });
    }
    Ok(settings)
}

fn is_blank(text: &str) -> bool {
    text.trim_start().chars().next().is_none_or(|first| first == '#')
}

fn parse_line(line: &str) -> Result<(&str, &str), &'static str> {
    let (name, rest) = token(line, &['#', '='])?;
    let rest = rest.trim_start().strip_prefix('=').ok_or("expected name = value")?;
    let (value, rest) = token(rest, &['#'])?;
    match is_blank(rest) {
        true => Ok((name, value)),
        false => Err("there is more after the value; put one that has blanks in quotes"),
    }
}

/// Splits the first token from `text`. A token without quotes also stops at any of `ends`.
fn token<'a>(text: &'a str, ends: &[char]) -> Result<(&'a str, &'a str), &'static str> {
    let text = text.trim_start();
    let is_end = |c: char| c.is_whitespace() || QUOTES.contains(&c) || ends.contains(&c);
    let (token, rest) = match text.chars().next().filter(|first| QUOTES.contains(first)) {
        Some(quote) => text[1..].split_once(quote).ok_or("a quote is not closed")?,
        None => text.split_at(text.find(is_end).unwrap_or(text.len())),
    };
    if token.is_empty() {
        Err("expected name = value, with neither empty")
    } else {
        Ok((token, rest))
    }
}
