//! Consecutive runs of one array, described by their start offsets as in a CSR matrix.

/// Where each of some consecutive runs starts, and then where the last one ends.
pub fn starts(lengths: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let ends = lengths.into_iter().scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

/// `values` cut at `starts`.
pub fn runs_mut<'a, T>(mut values: &'a mut [T], starts: &[usize]) -> Vec<&'a mut [T]> {
    let take = |ends: &[usize]| values.split_off_mut(..ends[1] - ends[0]).unwrap_or_default();
    starts.windows(2).map(take).collect()
}
