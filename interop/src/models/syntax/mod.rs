//! JSON and UBJSON as XGBoost speaks them, which no general library does.
//!
//! Both are read through serde, straight into the arrays of one tree at a time, so no document of
//! boxed numbers is ever built.

pub(super) mod json;
pub(super) mod ubjson;
mod value;

use serde::de::Error as _;
use serde::de::value::Error;

pub(super) use value::{Value, Width};

const MAX_NESTING: usize = 64;

type Parsed<T> = Result<T, Error>;

/// How far a parser has come.
struct Position<'a> {
    rest: &'a [u8],
    depth: usize,
}

impl<'a> Position<'a> {
    fn take(&mut self, len: usize) -> Parsed<&'a [u8]> {
        self.rest.split_off(..len).ok_or_else(cut_short)
    }

    fn peek(&self) -> Parsed<u8> {
        self.rest.first().copied().ok_or_else(cut_short)
    }

    /// Steps over `byte` if it is next.
    fn skip(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(Error::custom(format_args!("it nests deeper than {MAX_NESTING} levels")));
        }
        Ok(())
    }

    /// The `outcome` of parsing all of `bytes`, or its error with the place.
    fn finish<T>(&self, bytes: &[u8], outcome: Parsed<T>) -> hedgerow_core::Result<T> {
        // A buffer from C may have kept its terminator.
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
fn cut_short() -> Error {
    Error::custom("it is cut short")
}

#[cold]
fn unexpected(byte: u8, expected: &str) -> Error {
    Error::custom(format_args!("found '{}' where {expected} should be", byte.escape_ascii()))
}
