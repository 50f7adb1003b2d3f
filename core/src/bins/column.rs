//! The bin boundaries of one feature.

/// How one feature's values map to bins.
///
/// A numeric value falls in the bin of the first cut strictly above it, or in the last bin. A
/// category's bin is its code. A missing value has no bin; where one must be stored, its code is
/// `n_bins`.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    feature_idx: u32,
    n_bins: u32,
    has_missing: bool,
    /// The smallest and largest values. `cuts` is empty for a categorical column.
    range: [f32; 2],
    cuts: Box<[f32]>,
    categories: Box<[u32]>,
}

impl Column {
    /// `cuts` are the lowest values of every bin but the first; the closing cut is added here.
    pub(super) fn numeric(
        feature_idx: u32,
        mut cuts: Vec<f32>,
        range: [f32; 2],
        has_missing: bool,
    ) -> Self {
        let largest = range[1];
        // The formula gives NaN for minus infinity, so use 0, which is above it.
        cuts.push(if largest == f32::NEG_INFINITY {
            0.0
        } else {
            largest + (largest.abs() + 1e-5)
        });
        let (n_bins, categories) = (cuts.len() as u32, Box::default());
        Self { feature_idx, n_bins, has_missing, range, cuts: cuts.into(), categories }
    }

    pub(super) fn categorical(
        feature_idx: u32,
        categories: Box<[u32]>,
        range: [f32; 2],
        has_missing: bool,
    ) -> Self {
        let n_bins = range[1] as u32 + 1;
        Self { feature_idx, n_bins, has_missing, range, cuts: Box::default(), categories }
    }

    /// This numeric column with fewer bins. `first_bins` has the old bin that starts each new one,
    /// except the first.
    pub(super) fn merged(&self, first_bins: &[u32]) -> Self {
        let cuts = first_bins.iter().map(|&bin| self.lowest_value(bin)).collect();
        Self::numeric(self.feature_idx, cuts, self.range, self.has_missing)
    }

    /// The feature's position in the dataset.
    pub fn feature_idx(&self) -> u32 {
        self.feature_idx
    }

    /// The number of bins.
    pub fn n_bins(&self) -> usize {
        self.n_bins as usize
    }

    /// The number of codes in use: the bins, and one more if some row has no bin.
    pub fn n_codes(&self) -> usize {
        self.n_bins() + usize::from(self.has_missing)
    }

    /// The categories that some row of weight above 0 has, on any worker, ascending.
    pub fn categories(&self) -> &[u32] {
        &self.categories
    }

    /// Whether the bins are categories.
    pub fn is_categorical(&self) -> bool {
        self.cuts.is_empty()
    }

    /// The threshold below which exactly the first `n_bins` bins of a numeric column lie.
    ///
    /// Returns `None` for a categorical column, and above a bin that holds infinity.
    pub fn threshold(&self, n_bins: usize) -> Option<f32> {
        if self.is_categorical() {
            return None;
        }
        let Some(last_bin) = n_bins.checked_sub(1) else { return Some(f32::NEG_INFINITY) };
        let cut = *self.cuts.get(last_bin)?;
        (n_bins < self.n_bins() || cut > self.range[1]).then_some(cut)
    }

    /// The smallest value that has this code, or NaN for the code of a missing value.
    pub(crate) fn lowest_value(&self, code: u32) -> f32 {
        match code {
            _ if code >= self.n_bins => f32::NAN,
            _ if self.is_categorical() => code as f32,
            0 => self.range[0],
            _ => self.cuts[code as usize - 1],
        }
    }

    /// One value's code.
    #[inline]
    pub(super) fn code(&self, value: f32) -> u32 {
        match self.inner_cuts() {
            _ if value.is_nan() => self.n_bins,
            Some(cuts) => cuts.partition_point(|&cut| cut <= value) as u32,
            None => (value as u32).min(self.n_bins),
        }
    }

    /// The histogram cell of `value`, or `None` if it is missing. `first_cell` is the cell of bin
    /// 0.
    #[inline]
    pub(super) fn cell(&self, value: f32, first_cell: usize) -> Option<u32> {
        let code = self.code(value);
        (code < self.n_bins).then(|| first_cell as u32 + code)
    }

    /// The cuts between bins, or `None` for a categorical column.
    pub(super) fn inner_cuts(&self) -> Option<&[f32]> {
        self.cuts.split_last().map(|(_, cuts)| cuts)
    }
}
