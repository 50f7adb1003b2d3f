//! Printing messages and tables. Names come from files, so control characters are always escaped.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use hedgerow::Warnings;
pub(crate) use hedgerow::format_score;

/// `text` with its control characters and bidirectional overrides escaped.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let reorders_text = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let needs_escape = |c: char| c.is_control() || reorders_text(c);
    if !text.contains(needs_escape) {
        return text.into();
    }
    let show = |c: char| if needs_escape(c) { c.escape_default().to_string() } else { c.into() };
    text.chars().map(show).collect::<String>().into()
}

/// Writes a line of the result to standard output.
pub(crate) fn print_line(line: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{}", printable(line.to_string().trim_end()))
}

/// Writes a line to standard error. A write error is ignored, so that the command goes on.
pub(crate) fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&line.to_string()));
}

pub(crate) fn warn(message: &str) {
    note(format_args!("warning: {message}"));
}

pub(crate) fn warnings() -> Warnings {
    Warnings::new(warn)
}

/// Writes rows to standard output with their columns lined up, after `indent` spaces.
pub(crate) fn print_table(indent: usize, rows: &[impl AsRef<[String]>]) -> io::Result<()> {
    /// Caps the padding, so that one long name does not widen every row.
    const MAX_WIDTH: usize = 40;
    let rows = || rows.iter().map(AsRef::as_ref);
    let width = |idx: usize| {
        let widths = rows().filter_map(|row| Some(printable(row.get(idx)?).chars().count()));
        widths.max().unwrap_or(0).min(MAX_WIDTH)
    };
    let widths: Vec<usize> = (0..rows().next().map_or(0, <[_]>::len)).map(width).collect();
    rows().try_for_each(|row| {
        let pad = |(cell, &width): (&String, &usize)| format!("{:width$}  ", printable(cell));
        print_line(format_args!(
            "{:indent$}{}",
            "",
            row.iter().zip(&widths).map(pad).collect::<String>()
        ))
    })
}

/// A count and its noun: "1 row", "2 rows".
pub(crate) fn pluralize(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
