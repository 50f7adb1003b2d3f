//! Consecutive runs of one array, described by their start offsets as in a CSR matrix.

/// The start offset of each run of these `lengths`, followed by their total.
pub fn starts(lengths: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let ends = lengths.into_iter().scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

/// Splits `values` into the runs that `starts` describe.
pub fn runs_mut<'a, T>(mut values: &'a mut [T], starts: &[usize]) -> Vec<&'a mut [T]> {
    let take = |ends: &[usize]| values.split_off_mut(..ends[1] - ends[0]).unwrap_or_default();
    starts.windows(2).map(take).collect()
}
