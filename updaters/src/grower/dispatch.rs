//! Decides when, and on which thread, each node is expanded.
//!
//! If the backend takes concurrent calls, no thread waits for a level or a batch to end: each takes
//! another node as soon as it is free.

use std::sync::{Mutex, PoisonError};

use hedgerow_core::{Error, Result};
use hedgerow_support::threads::lock;
use rayon::Scope;

use super::assemble::TreeAssembler;
use super::node::OpenNode;
use super::state::Grower;

/// The first error of any task.
type Failure = Mutex<Option<Error>>;

impl<'a> Grower<'a> {
    /// Expands `nodes` and everything below them.
    pub(super) fn expand_all(&self, mut nodes: Vec<OpenNode>) -> Result<()> {
        if self.expands_concurrently() {
            let failure = Failure::default();
            rayon::scope(|scope| self.descend(nodes, scope, &failure));
            return lock(&failure).take().map_or(Ok(()), Err);
        }
        while !nodes.is_empty() {
            let batch = nodes.split_off(nodes.len().saturating_sub(self.batch_nodes()));
            nodes.extend(self.expand(batch)?);
        }
        Ok(())
    }

    /// Goes down depth first, and leaves what does not fit in a batch to other threads.
    fn descend<'s>(&'s self, mut nodes: Vec<OpenNode>, scope: &Scope<'s>, failure: &'s Failure) {
        let mut postponed = Vec::new();
        while !nodes.is_empty() {
            if nodes.len() > self.batch_nodes() {
                // The lighter nodes first: then few are ever waiting with a histogram.
                nodes.sort_by_key(|node| {
                    node.decision.children.iter().map(|fits| fits[0].sums.h).sum::<i64>()
                });
                let heavier = nodes.split_off(self.batch_nodes());
                match heavier.iter().any(|node| self.is_worth_a_task(node)) {
                    true => scope.spawn(move |scope| self.descend(heavier, scope, failure)),
                    false => postponed.push(heavier),
                }
            }
            nodes = self.expand(nodes).unwrap_or_else(|error| {
                lock(failure).get_or_insert(error);
                Vec::new()
            });
            if nodes.is_empty() {
                nodes = postponed.pop().unwrap_or_default();
            }
        }
    }

    /// Whether growing everything below `node` takes longer than handing it to another thread.
    fn is_worth_a_task(&self, node: &OpenNode) -> bool {
        let n_columns = node.parts.iter().map(|part| part.live.len()).sum();
        let n_levels =
            (1..=4).filter(|below| self.params.depth.allows_split_at(node.depth + below));
        self.is_worth_sharing(node.most_rows as usize * n_levels.count(), n_columns)
    }

    /// Expands the nodes that `assembler` hands out, until it has its tree.
    pub(super) fn expand_as_needed(
        &self,
        assembler: TreeAssembler<'a>,
    ) -> Result<TreeAssembler<'a>> {
        let (assembler, failure) = (Mutex::new(assembler), Failure::default());
        if self.expands_concurrently() {
            rayon::scope(|scope| {
                self.keep_expanding(Vec::new(), &assembler, Some(scope), &failure);
            });
        } else {
            self.keep_expanding(Vec::new(), &assembler, None, &failure);
        }
        let assembler = assembler.into_inner().unwrap_or_else(PoisonError::into_inner);
        lock(&failure).take().map_or(Ok(assembler), Err)
    }

    /// Expands `batch` and then whatever the assembler hands out. With a `scope`, also spawns tasks
    /// for idle threads.
    fn keep_expanding<'s>(
        &'s self,
        mut batch: Vec<OpenNode>,
        assembler: &'s Mutex<TreeAssembler<'a>>,
        scope: Option<&Scope<'s>>,
        failure: &'s Failure,
    ) {
        let capacity = self.batch_nodes().saturating_mul(rayon::current_num_threads());
        loop {
            let expanded: Vec<usize> = batch.iter().map(OpenNode::node).collect();
            let children = self.expand(batch);
            let mut locked = lock(assembler);
            if let Err(error) =
                children.and_then(|children| locked.finish_batch(&expanded, children))
            {
                lock(failure).get_or_insert(error);
            }
            batch = locked.next_batch(self.batch_nodes());
            if batch.is_empty() || lock(failure).is_some() {
                return;
            }
            while let Some(scope) = scope.filter(|_| locked.n_expanding() < capacity) {
                let other = locked.next_batch(self.batch_nodes());
                if other.is_empty() {
                    break;
                }
                scope.spawn(move |scope| {
                    self.keep_expanding(other, assembler, Some(scope), failure)
                });
            }
        }
    }

    fn batch_nodes(&self) -> usize {
        if self.is_distributed { usize::MAX } else { self.schedule.batch_nodes.max(1) }
    }

    fn expands_concurrently(&self) -> bool {
        self.schedule.concurrent && !self.is_distributed
    }
}
