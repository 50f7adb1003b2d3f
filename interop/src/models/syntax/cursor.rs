//! The input cursor and the errors that the JSON and UBJSON parsers share.

use serde::de::Error as _;
use serde::de::value::Error;

const MAX_NESTING: usize = 64;

pub(super) type Parsed<T> = Result<T, Error>;

/// A parser's unread input and nesting depth.
pub(super) struct Cursor<'a> {
    pub(super) rest: &'a [u8],
    pub(super) depth: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn take(&mut self, len: usize) -> Parsed<&'a [u8]> {
        self.rest.split_off(..len).ok_or_else(cut_short)
    }

    pub(super) fn peek(&self) -> Parsed<u8> {
        self.rest.first().copied().ok_or_else(cut_short)
    }

    /// Consumes `byte` if it is next, and returns whether it was.
    pub(super) fn skip(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    pub(super) fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(Error::custom(format_args!("it nests deeper than {MAX_NESTING} levels")));
        }
        Ok(())
    }

    /// Ends the parse of `bytes`: refuses trailing content, and adds the byte offset to any error.
    pub(super) fn finish<T>(&self, bytes: &[u8], outcome: Parsed<T>) -> hedgerow_core::Result<T> {
        // A buffer from C may end in a NUL.
        let is_padding = |&byte: &u8| byte == 0 || byte.is_ascii_whitespace();
        let problem = match outcome {
            Ok(value) if self.rest.iter().all(is_padding) => return Ok(value),
            Ok(_) => Error::custom("something follows the document"),
            Err(problem) => problem,
        };
        let offset = bytes.len() - self.rest.len();
        Err(hedgerow_core::Error::model(format!("{problem}, near byte {offset}")))
    }
}

#[cold]
pub(super) fn cut_short() -> Error {
    Error::custom("it is cut short")
}

#[cold]
pub(super) fn unexpected(byte: u8, expected: &str) -> Error {
    Error::custom(format_args!("found '{}' where {expected} should be", byte.escape_ascii()))
}
