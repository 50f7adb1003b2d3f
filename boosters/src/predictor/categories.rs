//! The set of categories that go right at a categorical split.

#[derive(Debug)]
pub(super) struct CategorySet {
    low_codes: [u64; 4],
    /// All the codes, ascending. `low_codes` is a bitmap of those under 256; a bitmap of them all
    /// could be far larger than the model.
    codes: Vec<u32>,
}

impl CategorySet {
    pub(super) fn new(codes: &[u32]) -> Self {
        let mut low_codes = [0; 4];
        for &code in codes.iter().take_while(|&&code| code < 256) {
            low_codes[code as usize / 64] |= 1 << (code % 64);
        }
        Self { low_codes, codes: codes.to_vec() }
    }

    #[inline(always)]
    pub(super) fn contains(&self, value: f32) -> bool {
        let code = value as u32;
        let is_listed = match self.low_codes.get(code as usize / 64) {
            Some(word) => word >> (code % 64) & 1 == 1,
            None => self.codes.binary_search(&code).is_ok(),
        };
        is_listed & (value >= 0.0)
    }

    /// Where each run of codes starts and ends: 2, 5, 7 and 8 for {2, 3, 4, 7}. A value is in the
    /// set if it is at or above an odd number of these. Codes are under 2^24, so they are exact.
    pub(super) fn edges(&self) -> impl Iterator<Item = f32> {
        let runs = self.codes.chunk_by(|&code, &next| code + 1 == next);
        runs.flat_map(|run| [run[0] as f32, (run[run.len() - 1] + 1) as f32])
    }
}
