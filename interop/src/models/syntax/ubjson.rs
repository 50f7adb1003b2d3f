//! A deserialiser for UBJSON (<https://ubjson.org>), which has JSON's structure with a type marker
//! before each value, and big-endian numbers. A container may state its length, and one marker for
//! all its items.

use std::borrow::Cow;

use serde::de::IntoDeserializer;
use serde::de::value::Error;
use serde::de::{DeserializeOwned, DeserializeSeed, Error as _, MapAccess, SeqAccess, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};

use super::cursor::{Cursor, Parsed, cut_short, unexpected};

pub(in crate::models) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> hedgerow_core::Result<T> {
    let mut parser = Parser(Cursor { rest: bytes, depth: 0 });
    let outcome = parser.value(None).and_then(T::deserialize);
    parser.0.finish(bytes, outcome)
}

struct Parser<'a>(Cursor<'a>);

impl<'a> Parser<'a> {
    fn array<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        let (bytes, rest) = self.0.rest.split_first_chunk().ok_or_else(cut_short)?;
        self.0.rest = rest;
        Ok(*bytes)
    }

    fn byte(&mut self) -> Parsed<u8> {
        self.array().map(u8::from_be_bytes)
    }

    /// Starts the next value. `marker` is its type if the container stated one for all items.
    fn value(&mut self, marker: Option<u8>) -> Parsed<Marked<'_, 'a>> {
        let marker = marker.map_or_else(|| self.byte(), Ok)?;
        Ok(Marked { parser: self, marker })
    }

    fn integer(&mut self, marker: u8) -> Parsed<i64> {
        Ok(match marker {
            b'i' => i8::from_be_bytes(self.array()?).into(),
            b'U' => self.byte()?.into(),
            b'I' => i16::from_be_bytes(self.array()?).into(),
            b'l' => i32::from_be_bytes(self.array()?).into(),
            b'L' => i64::from_be_bytes(self.array()?),
            _ => return Err(unexpected(marker, "a type marker")),
        })
    }

    /// Reads a length. Each item takes at least a byte, so a length beyond the remaining input is
    /// an error.
    fn length(&mut self) -> Parsed<usize> {
        let marker = self.byte()?;
        let (length, n_left) = (self.integer(marker)?, self.0.rest.len());
        usize::try_from(length).ok().filter(|&length| length <= n_left).ok_or_else(|| {
            Error::custom(format_args!(
                "it is cut short: a length is {length}, and {n_left} bytes are left"
            ))
        })
    }

    fn string(&mut self) -> Parsed<Cow<'a, str>> {
        let length = self.length()?;
        self.0.take(length).map(String::from_utf8_lossy)
    }

    /// Consumes a container after its opening bracket, calling `visit` to read its items.
    fn items<T>(
        &mut self,
        close: u8,
        visit: impl FnOnce(&mut Items<'_, 'a>) -> Parsed<T>,
    ) -> Parsed<T> {
        self.0.descend()?;
        let marker = self.0.skip(b'$').then(|| self.byte()).transpose()?;
        let n_left = self.0.skip(b'#').then(|| self.length()).transpose()?;
        // Only numeric types are allowed, since items of zero bytes would get round the check on
        // lengths.
        if let Some(marker) = marker.filter(|marker| !b"iUIlLdD".contains(marker)) {
            return Err(unexpected(marker, "a type of number"));
        }
        let mut items = Items { parser: self, close, marker, n_left };
        let value = visit(&mut items)?;
        if items.has_next()? {
            return Err(Error::custom("an array is longer than expected"));
        }
        if n_left.is_none() {
            self.0.take(1)?;
        }
        self.0.depth -= 1;
        Ok(value)
    }
}

/// A value whose marker has been read.
struct Marked<'p, 'a> {
    parser: &'p mut Parser<'a>,
    marker: u8,
}

impl<'de> Deserializer<'de> for Marked<'_, 'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        let Self { parser, marker } = self;
        match marker {
            b'{' => parser.items(b'}', |items| visitor.visit_map(items)),
            b'[' => parser.items(b']', |items| visitor.visit_seq(items)),
            b'S' => visitor.visit_str(&parser.string()?),
            b'C' => visitor.visit_char(parser.byte()?.into()),
            b'T' | b'F' => visitor.visit_bool(marker == b'T'),
            b'Z' => visitor.visit_unit(),
            b'd' => visitor.visit_f32(f32::from_be_bytes(parser.array()?)),
            b'D' => visitor.visit_f64(f64::from_be_bytes(parser.array()?)),
            _ => visitor.visit_i64(parser.integer(marker)?),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        if self.marker == b'Z' { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// Serde's access to the items of an array or an object.
struct Items<'p, 'a> {
    parser: &'p mut Parser<'a>,
    close: u8,
    marker: Option<u8>,
    /// The number of unread items, or `None` if the container runs until `close`.
    n_left: Option<usize>,
}

impl Items<'_, '_> {
    fn has_next(&mut self) -> Parsed<bool> {
        match &mut self.n_left {
            Some(n_left) => Ok(n_left.checked_sub(1).map(|fewer| *n_left = fewer).is_some()),
            None => Ok(self.parser.0.peek()? != self.close),
        }
    }
}

impl<'de> SeqAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Parsed<Option<S::Value>> {
        self.has_next()?.then(|| self.next_value_seed(seed)).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        self.n_left
    }
}

impl<'de> MapAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Parsed<Option<S::Value>> {
        if !self.has_next()? {
            return Ok(None);
        }
        seed.deserialize(self.parser.string()?.into_deserializer()).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Parsed<S::Value> {
        seed.deserialize(self.parser.value(self.marker)?)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::parse;

    #[test]
    fn an_array_may_be_open_counted_or_typed() {
        for array in
            [&b"[i\xffI\x01\x00]"[..], b"[#U\x02i\xffI\x01\x00", b"[$I#i\x02\xff\xff\x01\x00"]
        {
            let object: BTreeMap<String, Vec<i32>> =
                parse(&[b"{i\x01a", array, b"}"].concat()).unwrap();
            assert_eq!(object["a"], [-1, 256]);
        }
    }

    #[test]
    fn a_length_that_the_bytes_cannot_hold_is_refused() {
        for array in [&b"[$d#L\x7f\0\0\0\0\0\0\0"[..], b"[#i\xff", b"[$T#i\x01 "] {
            assert!(parse::<Vec<bool>>(array).is_err());
        }
    }
}
