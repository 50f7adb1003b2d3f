//! A document model that is written as JSON or UBJSON, in the restricted forms that XGBoost can
//! read.

use std::borrow::Cow;
use std::io::Write;

/// A value to write. A `List` is produced lazily, so that only one tree's arrays exist at a time.
pub(in crate::models) enum Value<'a> {
    Text(Cow<'a, str>),
    Integer(i64),
    Float(f32),
    List(Box<dyn ExactSizeIterator<Item = Value<'a>> + 'a>),
    Object(Vec<(&'a str, Value<'a>)>),
    /// This variant and the next are typed arrays, which have one marker for all items in UBJSON.
    Floats(Vec<f32>),
    Integers(Width, Vec<i64>),
}

/// An integer type, whose discriminant is its UBJSON marker.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(in crate::models) enum Width {
    I8 = b'i',
    U8 = b'U',
    I32 = b'l',
    I64 = b'L',
}

impl<'a> Value<'a> {
    pub(in crate::models) fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Text(text.into())
    }

    pub(in crate::models) fn texts(texts: &'a [String]) -> Self {
        Self::list(texts.iter().map(Self::text))
    }

    pub(in crate::models) fn count(count: usize) -> Self {
        Self::Integer(count as i64)
    }

    pub(in crate::models) fn integers(
        width: Width,
        items: impl IntoIterator<Item = impl Into<i64>>,
    ) -> Self {
        Self::Integers(width, items.into_iter().map(Into::into).collect())
    }

    pub(in crate::models) fn list(
        items: impl IntoIterator<Item = Self, IntoIter: ExactSizeIterator + 'a>,
    ) -> Self {
        Self::List(Box::new(items.into_iter()))
    }

    /// An object whose keys come out sorted, as XGBoost's do.
    pub(in crate::models) fn object(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by_key(|&(key, _)| key);
        Self::Object(entries)
    }

    pub(in crate::models) fn into_json(self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write_json(&mut out);
        out
    }

    pub(in crate::models) fn into_ubjson(self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write_ubjson(&mut out);
        out
    }

    fn write_json(self, out: &mut Vec<u8>) {
        match self {
            Self::Text(text) => write_json_string(&text, out),
            Self::Integer(integer) => print(out, format_args!("{integer}")),
            // XGBoost takes a number for a float only if it has a point or an exponent.
            Self::Float(float) if float.is_finite() => print(out, format_args!("{float:E}")),
            Self::Float(f32::INFINITY) => out.extend(b"Infinity"),
            Self::Float(f32::NEG_INFINITY) => out.extend(b"-Infinity"),
            Self::Float(_) => out.extend(b"NaN"),
            Self::List(items) => join(*b"[]", items, out, Self::write_json),
            Self::Floats(items) => {
                join(*b"[]", items, out, |x, out| Self::Float(x).write_json(out))
            }
            Self::Integers(_, items) => {
                join(*b"[]", items, out, |x, out| Self::Integer(x).write_json(out));
            }
            Self::Object(entries) => join(*b"{}", entries, out, |(key, value), out| {
                write_json_string(key, out);
                out.push(b':');
                value.write_json(out);
            }),
        }
    }

    fn write_ubjson(self, out: &mut Vec<u8>) {
        // XGBoost reads a length only in 64 bits.
        let head = |out: &mut Vec<u8>, markers: &[u8], len: usize| {
            out.extend(markers);
            Self::count(len).write_ubjson(out);
        };
        match self {
            Self::Text(text) => {
                head(out, b"S", text.len());
                out.extend(text.as_bytes());
            }
            Self::Integer(integer) => out.extend([b'L'].iter().chain(&integer.to_be_bytes())),
            Self::Float(float) => out.extend([b'd'].iter().chain(&float.to_be_bytes())),
            Self::List(items) => {
                head(out, b"[#", items.len());
                items.for_each(|item| item.write_ubjson(out));
            }
            Self::Floats(items) => {
                head(out, b"[$d#", items.len());
                out.extend(items.into_iter().flat_map(f32::to_be_bytes));
            }
            Self::Integers(width, items) => {
                head(out, &[b'[', b'$', width as u8, b'#'], items.len());
                let n_bytes = match width {
                    Width::I8 | Width::U8 => 1,
                    Width::I32 => 4,
                    Width::I64 => 8,
                };
                items.iter().for_each(|item| out.extend(&item.to_be_bytes()[8 - n_bytes..]));
            }
            Self::Object(entries) => {
                out.push(b'{');
                for (key, value) in entries {
                    head(out, b"", key.len());
                    out.extend(key.as_bytes());
                    value.write_ubjson(out);
                }
                out.push(b'}');
            }
        }
    }
}

fn print(out: &mut Vec<u8>, text: std::fmt::Arguments<'_>) {
    // Writing to a vector cannot fail.
    let _ = out.write_fmt(text);
}

fn join<T>(
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut Vec<u8>,
    write: impl Fn(T, &mut Vec<u8>),
) {
    out.push(open);
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            out.push(b',');
        }
        write(item, out);
    }
    out.push(close);
}

/// Writes a string with as few escapes as possible, since XGBoost does not decode `\u`.
fn write_json_string(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    for byte in text.bytes() {
        match byte {
            b'"' | b'\\' | b'\n' | b'\r' | b'\t' => out.extend(byte.escape_ascii()),
            ..b' ' => print(out, format_args!("\\u{byte:04x}")),
            _ => out.push(byte),
        }
    }
    out.push(b'"');
}
