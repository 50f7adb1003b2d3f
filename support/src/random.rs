//! Random numbers with no generator state.
//!
//! A draw is a pure function of a key and a counter, so it does not matter which thread or worker
//! makes it, nor whether training was stopped in between. The function is SplitMix64 (Steele, Lea
//! and Flood, 2014) read at any position. Changing it would change every sampled model.

/// Names one stream of random numbers, such as "the row sample of tree 2 of round 7".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RandomKey(u64);

impl RandomKey {
    /// The key from which all of a job's streams derive.
    pub const fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// The number from which [`new`](Self::new) makes this key, for a device that draws by itself.
    pub const fn seed(self) -> u64 {
        self.0
    }

    /// The key of a numbered part: a round, a tree, a node's left or right child.
    #[must_use]
    pub const fn child(self, number: u64) -> Self {
        // Inverted, so that a child's key is not one of its parent's draws.
        Self(Self(!self.0).bits(number))
    }

    /// The key of a named purpose, which keeps its draws apart from any other's.
    #[must_use]
    pub fn named(self, purpose: &str) -> Self {
        purpose.bytes().fold(self.child(u64::MAX), |key, byte| key.child(byte.into()))
    }

    /// The 64 random bits at position `counter`.
    #[inline(always)]
    pub const fn bits(self, counter: u64) -> u64 {
        let z = self.0.wrapping_add(counter.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    /// The number in `[0, 1)` at position `counter`.
    #[inline(always)]
    pub fn uniform(self, counter: u64) -> f64 {
        Self::uniform_of(self.bits(counter))
    }

    /// The number in `[0, 1)` that these random `bits` stand for: their top 53.
    #[inline(always)]
    pub fn uniform_of(bits: u64) -> f64 {
        // AVX2 cannot convert 64-bit integers, so 52 bits become a float's fraction directly.
        let top = f64::from_bits(1f64.to_bits() | bits >> 12) - 1.0;
        top + if bits & (1 << 11) == 0 { 0.0 } else { f64::EPSILON / 2.0 }
    }

    /// The whole number in `0..bound` at position `counter`.
    #[inline]
    pub fn below(self, counter: u64, bound: usize) -> usize {
        ((u128::from(self.bits(counter)) * bound as u128) >> 64) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stream_is_splitmix64() {
        let key = RandomKey::new(0);
        assert_eq!([key.bits(0), key.bits(1)], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
        assert!((0..1000).all(|i| key.uniform(i) == (key.bits(i) >> 11) as f64 / 2f64.powi(53)));
    }

    #[test]
    fn sibling_streams_are_uniform_and_unrelated() {
        let (a, b) = (RandomKey::new(1).child(0), RandomKey::new(1).child(1));
        let both_low = (0..100_000).filter(|&i| a.uniform(i) < 0.5 && b.uniform(i) < 0.5).count();
        assert!((24_400..25_600).contains(&both_low), "{both_low}");
    }
}
