//! Reads the few fields of Parquet's Thrift structures that must be checked before the `parquet`
//! crate acts on them. It allocates whatever a page header claims, and recurses once for each level
//! of a schema.

use std::io::{self, ErrorKind, Read};

const MAX_DEPTH: usize = 64;

/// The types of Thrift's compact protocol that the checked fields have.
const I32: u8 = 5;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const STRUCT: u8 = 12;

/// The start of a page's header.
pub(super) struct PageHeader {
    /// Whether it is an index page, which readers skip.
    pub(super) is_index: bool,
    pub(super) unpacked_len: u64,
    pub(super) stored_len: u64,
}

/// Consumes a page's header.
pub(super) fn page_header(input: &mut impl Read) -> io::Result<PageHeader> {
    let (mut id, mut numbers) = (0, [0; 3]);
    while let Some(kind) = next_field(input, &mut id)? {
        match (id, kind) {
            (1..=3, I32) => numbers[id as usize - 1] = count(input)?,
            (1..=3, _) => return Err(invalid()),
            _ => skip(input, kind, 0)?,
        }
    }
    let [page_type, unpacked_len, stored_len] = numbers;
    Ok(PageHeader { is_index: page_type == 1, unpacked_len, stored_len })
}

/// The length of the name and the number of children of each node of a footer's schema, depth
/// first.
pub(super) fn schema_nodes(mut footer: &[u8]) -> io::Result<Vec<(u64, u64)>> {
    let (input, mut id) = (&mut footer, 0);
    loop {
        match (next_field(input, &mut id)?.ok_or_else(invalid)?, id) {
            (LIST, 2) => break,
            (_, 2) => return Err(invalid()),
            (kind, _) => skip(input, kind, 0)?,
        }
    }
    let (n_nodes, STRUCT) = list_header(input)? else { return Err(invalid()) };
    let node = |_| {
        let (mut id, mut name_len, mut n_children) = (0, 0, 0);
        while let Some(kind) = next_field(input, &mut id)? {
            match (id, kind) {
                (4, BINARY) => name_len = skip_binary(input)?,
                (5, I32) => n_children = count(input)?,
                (4 | 5, _) => return Err(invalid()),
                _ => skip(input, kind, 0)?,
            }
        }
        Ok((name_len, n_children))
    };
    (0..n_nodes).map(node).collect()
}

/// Reads an unsigned LEB128 number.
pub(super) fn varint(input: &mut impl Read) -> io::Result<u64> {
    let mut number = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = byte(input)?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err(invalid())
}

pub(super) fn zigzag(input: &mut impl Read) -> io::Result<i64> {
    varint(input).map(|number| (number >> 1).cast_signed() ^ -(number & 1).cast_signed())
}

/// Reads a 32-bit field that cannot be negative.
fn count(input: &mut impl Read) -> io::Result<u64> {
    let number = i32::try_from(zigzag(input)?).ok();
    number.and_then(|number| number.try_into().ok()).ok_or_else(invalid)
}

/// The type of a struct's next field, whose number goes in `id`. `None` at the end of the struct.
fn next_field(input: &mut impl Read, id: &mut i16) -> io::Result<Option<u8>> {
    let header = byte(input)?;
    *id = match (header >> 4, header & 0xf) {
        (_, 0) => return Ok(None),
        (0, _) => zigzag(input)? as i16,
        (step, _) => id.wrapping_add(step.into()),
    };
    Ok(Some(header & 0xf))
}

/// The number of items in a list, and their type.
fn list_header(input: &mut impl Read) -> io::Result<(u64, u8)> {
    let header = byte(input)?;
    Ok((if header >> 4 == 0xf { varint(input)? } else { (header >> 4).into() }, header & 0xf))
}

fn skip(input: &mut impl Read, kind: u8, depth: usize) -> io::Result<()> {
    // A boolean field is all in its header, but a boolean item takes a byte.
    let skip_item = |input: &mut _, kind| skip(input, if kind <= 2 { 3 } else { kind }, depth + 1);
    match kind {
        _ if depth > MAX_DEPTH => Err(invalid()),
        1 | 2 => Ok(()),
        3 => byte(input).map(drop),
        4..=6 => varint(input).map(drop),
        7 => input.read_exact(&mut [0; 8]),
        BINARY => skip_binary(input).map(drop),
        LIST | 10 => {
            let (n_items, kind) = list_header(input)?;
            (0..n_items).try_for_each(|_| skip_item(input, kind))
        }
        11 => {
            let n_pairs = varint(input)?;
            let kinds = if n_pairs > 0 { byte(input)? } else { 0 };
            (0..n_pairs).try_for_each(|_| {
                skip_item(input, kinds >> 4).and_then(|()| skip_item(input, kinds & 0xf))
            })
        }
        STRUCT => {
            while let Some(kind) = next_field(input, &mut 0)? {
                skip(input, kind, depth + 1)?;
            }
            Ok(())
        }
        13 => input.read_exact(&mut [0; 16]),
        _ => Err(invalid()),
    }
}

/// Skips a string, and returns its length.
fn skip_binary(input: &mut impl Read) -> io::Result<u64> {
    let len = varint(input)?;
    let n_skipped = io::copy(&mut input.by_ref().take(len), &mut io::sink())?;
    if n_skipped == len { Ok(len) } else { Err(invalid()) }
}

fn byte(input: &mut impl Read) -> io::Result<u8> {
    let mut byte = [0];
    input.read_exact(&mut byte).map(|()| byte[0])
}

fn invalid() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "its metadata is not valid")
}
