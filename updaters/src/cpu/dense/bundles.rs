//! Bundles columns that have few bins into one byte, so that one addition serves them all.
//!
//! A bundle's code numbers the combinations of its columns' codes that occur in the data, up to
//! 256. So eight independent flags share a byte, and so do the two hundred columns of a one-hot
//! encoding. Each column's histogram is then a sum over the bundle's. Unlike LightGBM's exclusive
//! feature bundling, the columns need not be exclusive, and the result is always exact.

use std::ops::Range;

use hedgerow_core::Result;
use hedgerow_core::gradients::Sums;
use hedgerow_support::memory::{Budget, Buffer};
use hedgerow_support::threads::BLOCK_ROWS;
use rayon::prelude::*;

use super::OldSums;

/// The most bundles in a tile.
pub(super) const TILE_BUNDLES: usize = 32;
pub(super) const BUNDLE_CODES: usize = 256;
/// With fewer rows, unpacking the histograms costs more than packing saves.
const MIN_ROWS_TO_PACK: usize = 4096;
const MAX_CODES_TO_PACK: usize = 64;
/// How many of the most recent bundles are tried when placing a column.
const BUNDLES_TO_TRY: usize = 3;

/// One byte of a tile's rows, and how its histogram maps to the cells of its columns.
pub(super) enum FeatureBundle {
    /// One column, with these histogram cells. The code after the last cell means a missing value.
    Single(Range<usize>),
    Packed(Unpacking),
}

/// Maps a bundle of several columns to their cells. Most combinations give a column its most common
/// code, so only the exceptions are listed.
pub(super) struct Unpacking {
    n_codes: usize,
    /// Each column's cells.
    cells: Vec<Range<usize>>,
    /// Each column's most common cell, which first gets the total of the whole bundle.
    commonest_cells: Vec<u32>,
    /// For each exception, the bundle's code and the cell from which its sums are subtracted
    /// (`losses`) or to which they are added (`gains`).
    losses: Vec<(u8, u32)>,
    gains: Vec<(u8, u32)>,
}

impl FeatureBundle {
    pub(super) fn n_codes(&self) -> usize {
        match self {
            Self::Single(cells) => (cells.len() + 1).min(BUNDLE_CODES),
            Self::Packed(unpacking) => unpacking.n_codes,
        }
    }

    /// Adds the bundle's histogram to `out`. `widen` converts a cell to full-width sums.
    #[inline(always)]
    pub(super) fn unpack<C>(
        &self,
        bundle: &[C],
        widen: impl Fn(&C) -> Sums,
        old: OldSums,
        out: &mut [Sums],
    ) {
        match self {
            Self::Single(cells) if old == OldSums::Cleared => {
                out[cells.clone()].iter_mut().zip(bundle).for_each(|(to, cell)| *to = widen(cell))
            }
            Self::Single(cells) => {
                out[cells.clone()].iter_mut().zip(bundle).for_each(|(to, cell)| *to += widen(cell))
            }
            Self::Packed(Unpacking { cells, commonest_cells, losses, gains, .. }) => {
                if old == OldSums::Cleared {
                    cells.iter().for_each(|cells| out[cells.clone()].fill(Sums::default()));
                }
                let total: Sums = bundle.iter().map(&widen).sum();
                commonest_cells.iter().for_each(|&cell| out[cell as usize] += total);
                losses.iter().for_each(|&(code, cell)| {
                    out[cell as usize] -= widen(&bundle[usize::from(code)])
                });
                gains.iter().for_each(|&(code, cell)| {
                    out[cell as usize] += widen(&bundle[usize::from(code)])
                });
            }
        }
    }
}

/// Assigns one tile's columns to bundles.
pub(super) struct TileBundler<'a> {
    max_bundles: usize,
    builders: Vec<BundleBuilder<'a>>,
    budget: &'a Budget,
}

struct BundleBuilder<'a> {
    /// The first column's codes. They serve as the bundle's until `packed_codes` exists.
    first_codes: &'a [u8],
    packed_codes: Option<Buffer<u8>>,
    n_codes: usize,
    /// Each column's histogram cells, and its own code for each code of the bundle.
    members: Vec<(Range<usize>, Vec<u8>)>,
}

impl<'a> TileBundler<'a> {
    pub(super) fn new(max_bundles: usize, budget: &'a Budget) -> Self {
        Self { max_bundles, builders: Vec::new(), budget }
    }

    pub(super) fn may_pack(n_rows: usize, n_codes: usize) -> bool {
        n_rows >= MIN_ROWS_TO_PACK && n_codes <= MAX_CODES_TO_PACK
    }

    /// Puts a column in a new bundle or, if it `packs`, perhaps in an existing one. Returns false if
    /// the tile is full.
    pub(super) fn add(
        &mut self,
        codes: &'a [u8],
        n_codes: usize,
        cells: Range<usize>,
        packs: bool,
    ) -> Result<bool> {
        if packs {
            let has_room = |builder: &&mut BundleBuilder<'_>| {
                builder.members.len() > 1 || builder.n_codes <= MAX_CODES_TO_PACK
            };
            for builder in self.builders.iter_mut().rev().filter(has_room).take(BUNDLES_TO_TRY) {
                if builder.try_add(codes, n_codes, &cells, self.budget)? {
                    return Ok(true);
                }
            }
        }
        let has_room = self.builders.len() < self.max_bundles;
        if has_room {
            let n_packable = if packs { n_codes } else { 0 };
            let members = vec![(cells, (0..n_packable).map(|code| code as u8).collect())];
            self.builders.push(BundleBuilder {
                first_codes: codes,
                packed_codes: None,
                n_codes,
                members,
            });
        }
        Ok(has_room)
    }

    /// Each bundle's code for each row.
    pub(super) fn codes(&self) -> Vec<&[u8]> {
        self.builders.iter().map(BundleBuilder::codes).collect()
    }

    pub(super) fn finish(self) -> Vec<FeatureBundle> {
        self.builders.into_iter().map(BundleBuilder::finish).collect()
    }
}

impl BundleBuilder<'_> {
    fn codes(&self) -> &[u8] {
        self.packed_codes.as_deref().unwrap_or(self.first_codes)
    }

    /// Adds a column to the bundle, or returns false if that would make over 256 combinations.
    fn try_add(
        &mut self,
        codes: &[u8],
        n_codes: usize,
        cells: &Range<usize>,
        budget: &Budget,
    ) -> Result<bool> {
        let n_pairs = self.n_codes * n_codes;
        let pair = move |own: u8, new: u8| usize::from(own) * n_codes + usize::from(new);
        let pairs_in = |(own, new): (&[u8], &[u8])| {
            let mut occurs = vec![false; n_pairs];
            own.iter().zip(new).for_each(|(&own, &new)| occurs[pair(own, new)] = true);
            (occurs.iter().filter(|&&occurs| occurs).count() <= BUNDLE_CODES).then_some(occurs)
        };
        let either =
            |a: Vec<bool>, b: Vec<bool>| Some(a.iter().zip(b).map(|(a, b)| a | b).collect());
        let blocks = self.codes().par_chunks(BLOCK_ROWS).zip(codes.par_chunks(BLOCK_ROWS));
        let Some(occurs) = blocks.map(pairs_in).try_reduce(|| vec![false; n_pairs], either) else {
            return Ok(false);
        };
        let pairs: Vec<usize> = (0..n_pairs).filter(|&pair| occurs[pair]).collect();
        if pairs.len() > BUNDLE_CODES {
            return Ok(false);
        }

        let mut new_codes = vec![0; n_pairs];
        pairs.iter().enumerate().for_each(|(code, &pair)| new_codes[pair] = code as u8);
        let packed = match &mut self.packed_codes {
            Some(packed) => packed,
            unpacked => {
                let packed = unpacked.insert(budget.zeroed_to_keep(codes.len(), TILE_BUNDLES)?);
                let blocks =
                    packed.par_chunks_mut(BLOCK_ROWS).zip(self.first_codes.par_chunks(BLOCK_ROWS));
                blocks.for_each(|(to, from)| to.copy_from_slice(from));
                packed
            }
        };
        packed.par_chunks_mut(BLOCK_ROWS).zip(codes.par_chunks(BLOCK_ROWS)).for_each(
            |(own, new)| {
                own.iter_mut().zip(new).for_each(|(own, &new)| *own = new_codes[pair(*own, new)]);
            },
        );
        for (_, own_codes) in &mut self.members {
            *own_codes = pairs.iter().map(|pair| own_codes[pair / n_codes]).collect();
        }
        self.members
            .push((cells.clone(), pairs.iter().map(|pair| (pair % n_codes) as u8).collect()));
        self.n_codes = pairs.len();
        Ok(true)
    }

    fn finish(self) -> FeatureBundle {
        if let [(cells, _)] = self.members.as_slice() {
            return FeatureBundle::Single(cells.clone());
        }
        let (mut commonest_cells, mut losses, mut gains) = (Vec::new(), Vec::new(), Vec::new());
        let cells = self.members.iter().map(|(cells, _)| cells.clone()).collect();
        for (cells, own_codes) in self.members {
            let cell = |own_code: u8| cells.clone().nth(own_code.into()).map(|cell| cell as u32);
            let mut counts = [0; BUNDLE_CODES];
            own_codes.iter().for_each(|&code| counts[usize::from(code)] += 1);
            let commonest = own_codes
                .iter()
                .copied()
                .max_by_key(|&code| counts[usize::from(code)])
                .unwrap_or(0);
            commonest_cells.extend(cell(commonest));
            for (code, &own_code) in
                (0..=u8::MAX).zip(&own_codes).filter(|&(_, &own_code)| own_code != commonest)
            {
                losses.extend(cell(commonest).map(|cell| (code, cell)));
                gains.extend(cell(own_code).map(|cell| (code, cell)));
            }
        }
        FeatureBundle::Packed(Unpacking {
            n_codes: self.n_codes,
            cells,
            commonest_cells,
            losses,
            gains,
        })
    }
}
