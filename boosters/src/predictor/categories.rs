//! The set of categories that go right at a categorical split.

/// A set's bitmap may have this many words for each code, so that it is never far larger than the
/// model.
const WORDS_PER_CODE: usize = 16;

#[derive(Debug)]
pub(super) struct CategorySet {
    /// A bit for each of the lowest codes, and nearly always for all.
    bitmap: Vec<u64>,
    /// All the codes, ascending.
    codes: Vec<u32>,
    /// Whether the bitmap has all the codes.
    is_complete: bool,
}

impl CategorySet {
    pub(super) fn new(codes: &[u32]) -> Self {
        let n_words = codes.last().map_or(0, |&last| last as usize / 64 + 1);
        // A last word of zeros stands for all higher codes.
        let mut bitmap = vec![0; n_words.min(WORDS_PER_CODE * codes.len()) + 1];
        let is_complete = bitmap.len() > n_words;
        for &code in codes {
            if let Some(word) = bitmap.get_mut(code as usize / 64) {
                *word |= 1 << (code % 64);
            }
        }
        Self { bitmap, codes: codes.to_vec(), is_complete }
    }

    #[inline(always)]
    pub(super) fn contains(&self, value: f32) -> bool {
        let (code, last_word) = (value as u32, self.bitmap.len() - 1);
        let is_listed = match self.is_complete || code as usize / 64 <= last_word {
            true => self.bitmap[last_word.min(code as usize / 64)] >> (code % 64) & 1 == 1,
            false => self.codes.binary_search(&code).is_ok(),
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
