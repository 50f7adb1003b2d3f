//! Measures a page of delta-encoded strings. The `parquet` crate allocates for as many lengths as
//! such a page claims, and each string may repeat all of the one before it at no cost.

use parquet::basic::Encoding;
use parquet::column::page::Page;

use super::thrift::{varint, zigzag};

/// The bytes that a page's strings copy from earlier ones, or `None` if the page is damaged.
/// `present_level` is the definition level of a non-null value.
pub(super) fn copied_len(page: &Page, present_level: i16) -> Option<u64> {
    let has_prefixes = match page.encoding() {
        Encoding::DELTA_BYTE_ARRAY => true,
        Encoding::DELTA_LENGTH_BYTE_ARRAY => false,
        _ => return Some(0),
    };
    let (bytes, n_values) = (&page.buffer()[..], u64::from(page.num_values()));
    let levels_len = match *page {
        Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, .. } => {
            u64::from(def_levels_byte_len) + u64::from(rep_levels_byte_len)
        }
        _ if present_level == 0 => 0,
        Page::DataPage { def_level_encoding: Encoding::RLE, .. } => {
            4 + u64::from(u32::from_le_bytes(*bytes.first_chunk()?))
        }
        _ => (n_values * u64::from(present_level.checked_ilog2()? + 1)).div_ceil(8),
    };
    let mut values = bytes.get(usize::try_from(levels_len).ok()?..)?;
    // Some writers put nothing at all in a page of nulls.
    if values.is_empty() {
        return Some(0);
    }
    let prefixes_len = if has_prefixes { sum(&mut values, n_values)? } else { 0 };
    sum(&mut values, n_values).map(|_| prefixes_len)
}

/// Consumes at most `max_count` lengths in the encoding `DELTA_BINARY_PACKED`, and adds them up.
fn sum(input: &mut &[u8], max_count: u64) -> Option<u64> {
    let [block_len, n_miniblocks, count] = [(); 3].map(|()| varint(input).ok());
    let miniblock_len = block_len?.checked_div(n_miniblocks?).filter(|&len| len > 0)?;
    let mut n_left = count.filter(|&count| count <= max_count)?;
    let mut value = zigzag(input).ok()? as u32;
    let mut total = u64::from(value) * n_left.min(1);
    n_left = n_left.saturating_sub(1);
    while n_left > 0 {
        let min_delta = zigzag(input).ok()? as u32;
        for &width in input.split_off(..usize::try_from(n_miniblocks?).ok()?)? {
            // The last block has a width for every miniblock, but no bytes for the unused ones.
            if n_left == 0 {
                break;
            }
            let width = Some(u64::from(width)).filter(|&width| width <= 32)?;
            let len = usize::try_from(miniblock_len.checked_mul(width)?.div_ceil(8)).ok()?;
            let packed = input.split_off(..len.min(input.len()))?;
            for start in (0..n_left.min(miniblock_len)).map(|idx| idx * width) {
                let bytes = packed.get((start / 8) as usize..)?.iter().take(5).rev();
                let window = bytes.fold(0, |window, &byte| window << 8 | u64::from(byte));
                let delta = (window >> (start % 8)) & ((1 << width) - 1);
                value = value.wrapping_add(min_delta).wrapping_add(delta as u32);
                total += u64::from(value);
            }
            n_left = n_left.saturating_sub(miniblock_len);
        }
    }
    Some(total)
}
