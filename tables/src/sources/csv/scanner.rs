//! A cursor over the fields of delimited text.
//!
//! Quoted fields go to `csv_core`. A space as the delimiter stands for any run of spaces and tabs.

use csv_core::ReadFieldResult;

use crate::cell::END_OF_FILE;
use crate::io::text;

/// The kinds of blank row.
pub(super) enum Blank {
    /// A line with nothing but spaces.
    Line,
    /// A row of this many empty fields, such as `,,,`.
    Fields(usize),
}

pub(super) struct Scanner<'a> {
    text: &'a [u8],
    pub(super) at: usize,
    /// The number of line ends passed so far.
    pub(super) line: usize,
    delimiter: u8,
    /// Created on first use, since building its state machine is slow.
    unquoter: Option<Box<csv_core::Reader>>,
    unquoted: Vec<u8>,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a [u8], at: usize, delimiter: u8) -> Self {
        Self { text, at, line: 0, delimiter, unquoter: None, unquoted: Vec::new() }
    }

    /// Consumes the row at the cursor if it is blank, and returns which kind of blank row it was.
    #[inline]
    pub(super) fn skip_blank_row(&mut self) -> Option<Blank> {
        let (mut end, mut n_fields) = (self.at, 0);
        loop {
            match self.text[end..] {
                [] | [b'\n' | b'\r', ..] => break,
                [byte, ..] if byte == self.delimiter && byte != b' ' => {
                    (end, n_fields) = (end + 1, n_fields.max(1) + 1);
                }
                [b'"', b'"', b'"', ..] => return None,
                [b'"', b'"', ..] => (end, n_fields) = (end + 2, n_fields.max(1)),
                [b' ' | b'\t' | END_OF_FILE, ..] => end += 1,
                // A no-break space.
                [0xc2, 0xa0, ..] => end += 2,
                _ => return None,
            }
        }
        (self.at, self.line) = (text::next_line(self.text, end), self.line + 1);
        Some(if n_fields == 0 { Blank::Line } else { Blank::Fields(n_fields) })
    }

    /// Reads the field at the cursor, without its quotes.
    pub(super) fn field(&mut self) -> Result<&[u8], String> {
        self.skip_spaces();
        let rest = &self.text[self.at..];
        if rest.first() == Some(&b'"') {
            return self.quoted_field();
        }
        let len = match self.delimiter {
            b' ' => rest.iter().position(|byte| b" \t\n\r".contains(byte)),
            delimiter => memchr::memchr3(delimiter, b'\n', b'\r', rest),
        };
        let len = len.unwrap_or(rest.len());
        self.at += len;
        Ok(&rest[..len])
    }

    /// Consumes the delimiter or line end after a field, and returns whether the row has another
    /// field.
    #[inline]
    pub(super) fn next_field(&mut self) -> bool {
        let has_another = if self.delimiter == b' ' {
            self.skip_spaces();
            !matches!(self.text.get(self.at), None | Some(b'\n' | b'\r'))
        } else {
            let is_delimiter = self.text.get(self.at) == Some(&self.delimiter);
            self.at += usize::from(is_delimiter);
            is_delimiter
        };
        if !has_another {
            (self.at, self.line) = (text::next_line(self.text, self.at), self.line + 1);
        }
        has_another
    }

    #[inline]
    fn skip_spaces(&mut self) {
        let is_space = |&&byte: &&u8| byte == b' ' || (byte == b'\t' && self.delimiter == b' ');
        self.at += self.text[self.at..].iter().take_while(is_space).count();
    }

    fn quoted_field(&mut self) -> Result<&[u8], String> {
        let build = || Box::new(csv_core::ReaderBuilder::new().delimiter(self.delimiter).build());
        let unquoter = self.unquoter.get_or_insert_with(build);
        unquoter.reset();
        let (start, mut len) = (self.at, 0);
        while self.at < self.text.len() {
            if len == self.unquoted.len() {
                text::check_line_len(len)?;
                self.unquoted.resize(2 * len + 64, 0);
            }
            let (result, n_read, n_written) =
                unquoter.read_field(&self.text[self.at..], &mut self.unquoted[len..]);
            (self.at, len) = (self.at + n_read, len + n_written);
            if matches!(result, ReadFieldResult::Field { .. }) {
                self.at -= 1;
                break;
            }
        }
        // `csv_core` accepts an unclosed quote, and would swallow the rows after it.
        let (written, field) = (self.text[start..self.at].trim_ascii_end(), &self.unquoted[..len]);
        let n_quotes = |text| memchr::memchr_iter(b'"', text).count();
        if !written.ends_with(b"\"") || n_quotes(written) != 2 + 2 * n_quotes(field) {
            return Err("a field opens a quote and does not end by closing it; a quote inside \
                        quotes is written twice"
                .to_owned());
        }
        self.line += text::count_line_ends(written);
        Ok(field)
    }
}
