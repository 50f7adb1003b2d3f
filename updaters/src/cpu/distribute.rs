//! The inner loop of a partition: compacts the entries that stay, and copies out the entries that
//! move to the split's non-default child.

use std::hint::select_unpredictable;

use bytemuck::Pod;

/// Distributes the entries from `start` on, one for each flag of `moves`. `n_moved` entries before
/// `start` have already moved, and the new total is returned. `spare` is as long as `entries`.
pub(super) fn distribute<E: Pod>(
    entries: &mut [E],
    spare: &mut [E],
    start: usize,
    moves: &[bool],
    n_moved: usize,
) -> usize {
    #[cfg(target_arch = "x86_64")]
    if size_of::<E>() == size_of::<u64>() && hedgerow_support::simd::has_avx2() {
        let (groups, rest) = moves.as_chunks();
        let words = (bytemuck::cast_slice_mut(entries), bytemuck::cast_slice_mut(spare));
        #[allow(unsafe_code)]
        // SAFETY: the processor has the features, as just checked.
        let n_moved = unsafe { avx2::distribute(words.0, words.1, start, groups, n_moved) };
        return plain(entries, spare, start + moves.len() - rest.len(), rest, n_moved);
    }
    #[cfg(target_arch = "aarch64")]
    if size_of::<E>() == size_of::<u64>() && !hedgerow_support::simd::is_scalar() {
        let (groups, rest) = moves.as_chunks();
        let words = (bytemuck::cast_slice_mut(entries), bytemuck::cast_slice_mut(spare));
        #[allow(unsafe_code)]
        // SAFETY: every 64-bit ARM processor has NEON.
        let n_moved = unsafe { neon::distribute(words.0, words.1, start, groups, n_moved) };
        return plain(entries, spare, start + moves.len() - rest.len(), rest, n_moved);
    }
    plain(entries, spare, start, moves, n_moved)
}

fn plain<E: Pod>(
    entries: &mut [E],
    spare: &mut [E],
    start: usize,
    moves: &[bool],
    mut n_moved: usize,
) -> usize {
    for (idx, &moves) in (start..).zip(moves) {
        let entry = entries[idx];
        *select_unpredictable(moves, &mut spare[n_moved], &mut entries[idx - n_moved]) = entry;
        n_moved += usize::from(moves);
    }
    n_moved
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    /// For each set of four entries, the shuffle of 32-bit halves that packs it to the front.
    static PACK: [[u32; 8]; 16] = {
        let mut table = [[0; 8]; 16];
        let mut item = 0;
        while item < 16 * 4 {
            let (set, entry) = (item / 4, item as u32 % 4);
            let place = (set as u32 & ((1 << entry) - 1)).count_ones() as usize;
            if set >> entry & 1 == 1 {
                table[set][2 * place] = 2 * entry;
                table[set][2 * place + 1] = 2 * entry + 1;
            }
            item += 1;
        }
        table
    };

    /// The same as the scalar loop, four entries at a time.
    #[target_feature(enable = "avx2,popcnt")]
    pub(super) fn distribute(
        entries: &mut [u64],
        spare: &mut [u64],
        start: usize,
        groups: &[[bool; 16]],
        mut n_moved: usize,
    ) -> usize {
        let end = start + groups.as_flattened().len();
        assert!(n_moved <= start && start <= end && end <= entries.len() && end <= spare.len());
        let (entries, spare) = (entries.as_mut_ptr(), spare.as_mut_ptr());
        let mut idx = start;
        for &group in groups {
            let flags = _mm_movemask_epi8(_mm_slli_epi16::<7>(cast(group.map(u8::from)))) as usize;
            for quarter in 0..4 {
                let moving = flags >> (4 * quarter) & 15;
                let pack = |four, set: usize| _mm256_permutevar8x32_epi32(four, cast(PACK[set]));
                // SAFETY: `n_moved <= idx` and `idx + 4 <= end`, by the assertion and since
                // `n_moved` grows no faster than `idx`. So all three runs of four are in bounds.
                unsafe {
                    let four = _mm256_loadu_si256(entries.add(idx).cast());
                    _mm256_storeu_si256(entries.add(idx - n_moved).cast(), pack(four, moving ^ 15));
                    _mm256_storeu_si256(spare.add(n_moved).cast(), pack(four, moving));
                }
                n_moved += moving.count_ones() as usize;
                idx += 4;
            }
        }
        n_moved
    }
}

#[cfg(target_arch = "aarch64")]
mod neon {
    use std::arch::aarch64::*;

    use bytemuck::cast;

    /// For each set of four entries, the shuffle of bytes that packs it to the front.
    static PACK: [[u8; 32]; 16] = {
        let mut table = [[0; 32]; 16];
        let mut item = 0;
        while item < 16 * 32 {
            let (set, byte) = (item / 32, item % 32);
            let place = (set as u32 & ((1 << (byte / 8)) - 1)).count_ones() as usize;
            if set >> (byte / 8) & 1 == 1 {
                table[set][8 * place + byte % 8] = byte as u8;
            }
            item += 1;
        }
        table
    };

    /// The same as the scalar loop, four entries at a time.
    #[target_feature(enable = "neon")]
    pub(super) fn distribute(
        entries: &mut [u64],
        spare: &mut [u64],
        start: usize,
        groups: &[[bool; 4]],
        mut n_moved: usize,
    ) -> usize {
        for (idx, group) in (start..).step_by(4).zip(groups) {
            // The product gathers the four bytes' lowest bits into its top byte.
            let moving = (u32::from_le_bytes(group.map(u8::from)).wrapping_mul(0x0102_0408) >> 24)
                as usize
                & 15;
            let [low, high]: [uint8x16_t; 2] =
                bytemuck::pod_read_unaligned(bytemuck::cast_slice(&entries[idx..idx + 4]));
            let pack = |set: usize| -> [u64; 4] {
                let [first, second]: [uint8x16_t; 2] = cast(PACK[set]);
                let four = uint8x16x2_t(low, high);
                cast([vqtbl2q_u8(four, first), vqtbl2q_u8(four, second)])
            };
            entries[idx - n_moved..][..4].copy_from_slice(&pack(moving ^ 15));
            spare[n_moved..][..4].copy_from_slice(&pack(moving));
            n_moved += moving.count_ones() as usize;
        }
        n_moved
    }
}

#[cfg(test)]
mod tests {
    use hedgerow_core::random::RandomKey;

    use super::*;

    type Kernel = fn(&mut [u64], &mut [u64], usize, &[bool], usize) -> usize;

    #[test]
    fn the_simd_loop_matches_the_scalar_one() {
        for case in 0..500 {
            let key = RandomKey::new(case);
            let (len, share) = (key.below(0, 100), key.below(1, 5) as f64 / 4.0);
            let moves: Vec<bool> =
                (0..len).map(|idx| key.child(0).uniform(idx as u64) < share).collect();
            let run = |kernel: Kernel| {
                let mut entries: Vec<u64> = (0..len as u64).map(|idx| key.bits(idx)).collect();
                let mut spare = vec![0; len];
                let (first, second) = moves.split_at(len / 3);
                let n_moved = kernel(&mut entries, &mut spare, 0, first, 0);
                let n_moved = kernel(&mut entries, &mut spare, first.len(), second, n_moved);
                (entries[..len - n_moved].to_vec(), spare[..n_moved].to_vec())
            };
            assert_eq!(run(distribute), run(plain), "case {case}");
        }
    }
}
