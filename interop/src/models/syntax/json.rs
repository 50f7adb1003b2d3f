//! A JSON deserialiser that accepts XGBoost's `NaN` and `Infinity`, and parses an `f32` directly to
//! avoid double rounding.

use std::borrow::Cow;

use serde::de::value::Error;
use serde::de::{DeserializeOwned, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};

use super::cursor::{Cursor, Parsed, cut_short, unexpected};

pub(in crate::models) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> hedgerow_core::Result<T> {
    let mut parser = Parser(Cursor { rest: bytes, depth: 0 });
    let outcome = T::deserialize(&mut parser);
    parser.0.finish(bytes, outcome)
}

struct Parser<'a>(Cursor<'a>);

impl<'a> Parser<'a> {
    /// The next byte that is not white space.
    fn peek(&mut self) -> Parsed<u8> {
        self.0.rest = self.0.rest.trim_ascii_start();
        self.0.peek()
    }

    fn expect(&mut self, byte: u8, expected: &str) -> Parsed<()> {
        let found = self.peek()?;
        if self.0.skip(byte) {
            return Ok(());
        }
        match self.0.rest {
            // The input ends within a number's exponent.
            [b'e' | b'E'] | [b'e' | b'E', b'+' | b'-'] => Err(cut_short()),
            _ => Err(unexpected(found, expected)),
        }
    }

    fn literal(&mut self, literal: &[u8]) -> Parsed<()> {
        if self.0.take(literal.len())? == literal {
            Ok(())
        } else {
            Err(unexpected(literal[0], "a value"))
        }
    }

    /// Consumes the next number if it is an integer that fits an `i64`.
    fn integer(&mut self) -> Option<i64> {
        let is_negative = self.0.rest.first() == Some(&b'-');
        let digits = &self.0.rest[usize::from(is_negative)..];
        let (mut magnitude, mut n_digits) = (0u64, 0);
        while let Some(digit @ b'0'..=b'9') = digits.get(n_digits) {
            magnitude = magnitude.checked_mul(10)?.checked_add(u64::from(digit - b'0'))?;
            n_digits += 1;
        }
        if n_digits == 0 || matches!(digits.get(n_digits), Some(b'.' | b'e' | b'E')) {
            return None;
        }
        let value = match is_negative {
            true => 0i64.checked_sub_unsigned(magnitude)?,
            false => magnitude.try_into().ok()?,
        };
        self.0.rest = &digits[n_digits..];
        Some(value)
    }

    fn float<T: fast_float2::FastFloat>(&mut self) -> Parsed<T> {
        let first = self.peek()?;
        let (value, len) = fast_float2::parse_partial(self.0.rest).map_err(|_| {
            if self.0.rest.len() < "-Infinity".len() {
                cut_short()
            } else {
                unexpected(first, "a number")
            }
        })?;
        self.0.take(len)?;
        Ok(value)
    }

    fn string(&mut self) -> Parsed<Cow<'a, str>> {
        self.expect(b'"', "a string")?;
        let mut decoded = String::new();
        loop {
            let len = memchr::memchr2(b'"', b'\\', self.0.rest).ok_or_else(cut_short)?;
            let plain = String::from_utf8_lossy(self.0.take(len)?);
            if self.0.skip(b'"') {
                return Ok(if decoded.is_empty() { plain } else { (decoded + &plain).into() });
            }
            decoded += &plain;
            decoded.push(self.escape()?);
        }
    }

    fn escape(&mut self) -> Parsed<char> {
        if let Some((letter, len)) = unicode_escape(self.0.rest) {
            self.0.take(len)?;
            return Ok(letter);
        }
        self.0.take(1)?;
        let letter = match self.0.peek()? {
            // XGBoost leaves a backslash unescaped before a `u`, as in C:\users.
            b'u' => return Ok('\\'),
            b'b' => '\x08',
            b'f' => '\x0c',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            same @ (b'"' | b'\\' | b'/') => same.into(),
            other => return Err(unexpected(other, "an escape")),
        };
        self.0.take(1)?;
        Ok(letter)
    }

    /// Consumes an array or an object that ends in `close`, calling `visit` to read its items.
    fn items<T>(&mut self, close: u8, visit: impl FnOnce(Items<'_, 'a>) -> Parsed<T>) -> Parsed<T> {
        self.0.take(1)?;
        self.0.descend()?;
        let value = visit(Items { parser: self, close, is_first: true })?;
        self.expect(close, "a closing bracket")?;
        self.0.depth -= 1;
        Ok(value)
    }
}

/// Decodes a `\uXXXX` escape or a surrogate pair at the start of `bytes`. Returns the character and
/// the escape's length.
fn unicode_escape(bytes: &[u8]) -> Option<(char, usize)> {
    const LEN: usize = r"\uXXXX".len();
    let unit = |escape: &[u8; LEN]| {
        u16::from_str_radix(str::from_utf8(escape.strip_prefix(br"\u")?).ok()?, 16).ok()
    };
    let units = bytes.as_chunks().0.iter().map_while(unit);
    let letter = char::decode_utf16(units).next()?.ok()?;
    Some((letter, LEN * letter.len_utf16()))
}

impl<'de> Deserializer<'de> for &mut Parser<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        match self.peek()? {
            b'{' => self.items(b'}', |items| visitor.visit_map(items)),
            b'[' => self.items(b']', |items| visitor.visit_seq(items)),
            b'"' => visitor.visit_str(&self.string()?),
            b't' => self.literal(b"true").and_then(|()| visitor.visit_bool(true)),
            b'f' => self.literal(b"false").and_then(|()| visitor.visit_bool(false)),
            b'n' => self.literal(b"null").and_then(|()| visitor.visit_unit()),
            _ => match self.integer() {
                Some(integer) => visitor.visit_i64(integer),
                None => visitor.visit_f64(self.float()?),
            },
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        visitor.visit_f32(self.float()?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        match self.peek()? {
            b'n' => self.literal(b"null").and_then(|()| visitor.visit_none()),
            _ => visitor.visit_some(self),
        }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// Serde's access to the items of an array or an object.
struct Items<'p, 'a> {
    parser: &'p mut Parser<'a>,
    close: u8,
    is_first: bool,
}

impl<'de> SeqAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Parsed<Option<S::Value>> {
        if self.parser.peek()? == self.close {
            return Ok(None);
        }
        if !std::mem::take(&mut self.is_first) {
            self.parser.expect(b',', "a comma")?;
        }
        seed.deserialize(&mut *self.parser).map(Some)
    }
}

impl<'de> MapAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Parsed<Option<S::Value>> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Parsed<S::Value> {
        self.parser.expect(b':', "a colon")?;
        seed.deserialize(&mut *self.parser)
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn floats_are_rounded_once_and_may_be_nan_or_infinite() {
        let floats: Vec<f32> = parse(b"[7.038531e-26, 5E-1 ,3,-Infinity,NaN]").unwrap();
        assert_eq!(floats[..4], [7.038531e-26, 0.5, 3.0, f32::NEG_INFINITY]);
        assert!(floats[4].is_nan());
    }

    #[test]
    fn integers_reach_both_ends_of_their_range_and_no_further() {
        let ends: Vec<i64> = parse(b"[-9223372036854775808,9223372036854775807]").unwrap();
        assert_eq!(ends, [i64::MIN, i64::MAX]);
        assert!(parse::<i64>(b"9223372036854775808").is_err());
    }

    #[test]
    fn escapes_are_decoded_but_for_the_one_that_xgboost_leaves_raw() {
        let text: String = parse(br#""\u00e9\ud83c\udf33\"\n\/ C:\users""#).unwrap();
        assert_eq!(text, "é🌳\"\n/ C:\\users");
    }

    #[test]
    fn broken_syntax_is_refused_with_its_place() {
        for (text, problem) in [
            ("[1,]   and so on", "byte 3"),
            ("[1 2]", "a comma"),
            ("[1", "cut short"),
            ("[1]]", "follows"),
        ] {
            let error = parse::<Vec<f32>>(text.as_bytes()).unwrap_err().to_string();
            assert!(error.contains(problem), "{text}: {error}");
        }
    }
}
