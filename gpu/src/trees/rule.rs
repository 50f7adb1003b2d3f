//! A split's rule in the form that the kernels read.

use bytemuck::{Pod, Zeroable};
use hedgerow_core::plugin::{BinRule, BinSplit};

use super::layout::NONE;
use crate::batch::words;

/// Mirrors the struct of the same name in `rule.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Rule {
    column_idx: u32,
    missing_left: u32,
    n_left: u32,
    list: [u32; 2],
}

impl Rule {
    /// The rule of a `split`, whose list of categories, if it has one, is added to `listed`.
    pub(super) fn new(split: &BinSplit, listed: &mut Vec<u32>) -> Self {
        let (n_left, list) = match &split.rule {
            BinRule::Below(n_left) => (*n_left, &[][..]),
            BinRule::Right(codes) => (NONE, &codes[..]),
        };
        let start = listed.len();
        listed.extend(list);
        Self {
            column_idx: split.column_idx as u32,
            missing_left: split.missing_left.into(),
            n_left,
            list: words([start, listed.len()]),
        }
    }
}
