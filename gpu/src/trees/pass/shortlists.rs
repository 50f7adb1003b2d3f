//! Builds nodes' histograms, keeps them on the device, and lists the best splits in each.

use bytemuck::{Pod, Zeroable};
use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::{ListedSplit, ScoreRule, ScreenedNode, Shortlist};

use super::super::workspace::Workspace;
use super::PagePass;
use super::histograms::Request;
use crate::batch::words;
use crate::error::{GpuError, Result};
use crate::kernel::Kernel;

/// The lists of one submission share room for so many splits, within these bounds for each. The top
/// of a tree needs the most, since there a large node's score dwarfs the differences between splits.
const SHARED_SPLITS: usize = 4096;
const MIN_SPLITS: usize = 32;
/// More than the relative error of the device's scores.
const SCORE_ERROR: f64 = 1.0 / (1 << 19) as f64;
/// The bytes of a list before its splits.
const LIST_HEAD: usize = 8;

/// Mirrors the struct of the same name in `screen.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    alpha: i64,
    lambda: i64,
    min_child_h: i64,
    max_weight: f32,
    sizes: [u32; 4],
    padding: u32,
}

/// Mirrors the struct of the same name in `screen.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Node {
    sums: Sums,
    first_cell: u32,
    first_mask_word: u32,
}

/// A split as `screen_list.wgsl` writes it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Listed {
    column_idx: u32,
    /// Twice the number of bins that go left, plus 1 if missing values do.
    rule: u32,
    left: Sums,
}

impl PagePass<'_, '_> {
    pub(crate) fn shortlists(
        mut self,
        rule: &ScoreRule,
        nodes: &[ScreenedNode<'_>],
    ) -> Result<Option<Vec<Shortlist>>> {
        let n_at_once = self.paging.pool_slots / 2;
        if n_at_once == 0 {
            return Ok(None);
        }
        self.tree.is_screened = true;
        let family_of = |node: &ScreenedNode<'_>| self.tree.split_log.family(node.node);
        let are_siblings = |a: &ScreenedNode<'_>, b: &ScreenedNode<'_>| {
            family_of(a).is_some_and(|(_, sibling)| sibling == b.node)
        };
        let families: Vec<_> = nodes.chunk_by(are_siblings).collect();
        let mut lists = Vec::new();
        for some in families.chunks(n_at_once) {
            let requests = self.requests(some);
            lists.extend(self.screen(rule, &some.concat(), requests)?);
        }
        Ok(Some(lists))
    }

    /// Gives each node of some `families` a slot, and says how its histogram gets there.
    fn requests(&mut self, families: &[&[ScreenedNode<'_>]]) -> Vec<Request> {
        let (pool, split_log) = (&mut self.workspace.pool, &self.tree.split_log);
        pool.begin_build();
        // The parents' slots are claimed first, so that none of them is reused.
        let inherit = |family: &&[ScreenedNode<'_>]| {
            let heavier = family.last()?.node;
            let (parent, lighter) = split_log.family(heavier)?;
            Some((lighter, (heavier, pool.hand_down(parent, heavier)?)))
        };
        let inherited: Vec<_> = families.iter().map(inherit).collect();
        let mut requests = Vec::new();
        let mut request = |node, sibling| {
            let slot = pool.take(node, self.paging.pool_slots);
            requests.push(Request { node, output_idx: 0, slot, sibling });
        };
        for (family, inherited) in families.iter().zip(inherited) {
            match inherited {
                Some((lighter, heavier)) => request(lighter, Some(heavier)),
                None => family.iter().for_each(|one| request(one.node, None)),
            }
        }
        requests
    }

    fn screen(
        &mut self,
        rule: &ScoreRule,
        nodes: &[ScreenedNode<'_>],
        requests: Vec<Request>,
    ) -> Result<Vec<Shortlist>> {
        let build = self.build(requests, self.workspace.pool.n_slots())?;
        let ([columns, _], packing) = (self.load_columns()?, self.packing);
        let n_columns = packing.layout.columns.len();
        let capacity =
            (SHARED_SPLITS / nodes.len()).max(MIN_SPLITS).min(packing.tuning.list_splits);
        let cells_start = LIST_HEAD + capacity * size_of::<Listed>();
        let list_bytes = cells_start + packing.n_categorical_cells * size_of::<Sums>();
        let sizes = words([nodes.len(), n_columns, capacity, list_bytes / 4]);
        let ScoreRule { alpha, lambda, max_weight, min_child_h } = *rule;
        let header = Header { alpha, lambda, min_child_h, max_weight, sizes, padding: 0 };
        let (table, masks) = self.node_table(nodes);

        let (bests_bytes, lists_bytes) =
            (4 * nodes.len() * (1 + n_columns), nodes.len() * list_bytes);
        let Workspace { transfer, buffers, .. } = &mut *self.workspace;
        let bests = buffers.bests.with_room(&transfer.gpu, bests_bytes)?;
        let lists = buffers.lists.with_room(&transfer.gpu, lists_bytes)?;
        let batch = &mut self.batch;
        batch.clear(&bests, 0..bests_bytes);
        batch.clear(&lists, 0..lists_bytes);
        let tables = [batch.table(&[header]), batch.table(&table)];
        let shared =
            || tables.clone().into_iter().chain([&columns, &build.pool, &bests].map(Into::into));
        let (n_workgroups, masks) = (nodes.len() * n_columns, batch.table(&masks));
        batch.dispatch(Kernel::ScreenBest, n_workgroups, shared().chain([masks]));
        batch.dispatch(Kernel::ScreenList, n_workgroups, shared().chain([(&lists).into()]));
        let place = batch.fetch(&lists, 0..lists_bytes);

        let checked = |Listed { column_idx, rule, left }| {
            let n_bins = packing.layout.columns.get(column_idx as usize)?.n_bins;
            let (n_left, missing_left) = (rule / 2, rule % 2 == 1);
            (1..=n_bins).contains(&n_left).then_some(ListedSplit {
                column_idx,
                n_left,
                missing_left,
                left,
            })
        };
        let read_list = |bytes: &[u8]| {
            let [n_near, rest]: [u32; 2] = bytemuck::pod_read_unaligned(&bytes[..LIST_HEAD]);
            let listed =
                bytes[LIST_HEAD..cells_start].chunks(size_of::<Listed>()).take(n_near as usize);
            Some(Shortlist {
                splits: listed
                    .map(bytemuck::pod_read_unaligned)
                    .map(checked)
                    .collect::<Option<_>>()?,
                rest: f64::from(f32::from_bits(rest)) * (1.0 + SCORE_ERROR),
                categorical_cells: bytemuck::pod_collect_to_vec(&bytes[cells_start..]),
            })
        };
        self.finish_build(build, |readback| {
            let lists: Option<_> = readback[place].chunks(list_bytes).map(read_list).collect();
            lists.ok_or(GpuError::WrongAnswer("a listed split does not exist"))
        })
    }

    /// The kernels' `nodes`, and their `masks`, of which the first is the whole tree's.
    fn node_table(&self, nodes: &[ScreenedNode<'_>]) -> (Vec<Node>, Vec<u32>) {
        let n_words = self.packing.layout.columns.len().div_ceil(32);
        let mask_of = |allowed: Option<&[bool]>| {
            let mut mask = vec![0u32; n_words];
            for idx in self.tree.columns.iter().map(|&idx| idx as usize) {
                mask[idx / 32] |= u32::from(allowed.is_none_or(|all| all[idx])) << (idx % 32);
            }
            mask
        };
        let mut masks = mask_of(None);
        let node = |&ScreenedNode { node, sums, allowed_columns }: &ScreenedNode<'_>| {
            let first_mask_word = allowed_columns.map_or(0, |_| masks.len() as u32);
            masks.extend(allowed_columns.map(|all| mask_of(Some(all))).into_iter().flatten());
            let slot = self.workspace.pool.slot_of(node).unwrap_or_default();
            Node { sums, first_cell: (slot * self.packing.bins.n_cells()) as u32, first_mask_word }
        };
        (nodes.iter().map(node).collect(), masks)
    }
}
