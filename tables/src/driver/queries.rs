//! Groups the rows of a ranking table by query. A query may span several batches.

use hedgerow_core::{Collective, Dataset, Result};
use rustc_hash::FxHashMap;

use crate::cell::quoted;

/// The id and the size of each run of rows with the same query. `None` if the table has no queries.
#[derive(Default)]
pub(crate) struct Queries(Option<(Vec<String>, Vec<usize>)>);

impl Queries {
    /// Appends rows, given each row's query id. `name` formats an id.
    pub(crate) fn extend<Id: PartialEq>(&mut self, ids: &[Id], name: impl Fn(&Id) -> String) {
        let (names, sizes) = self.0.get_or_insert_default();
        for run in ids.chunk_by(Id::eq) {
            let name = name(&run[0]);
            match sizes.last_mut() {
                Some(size) if names.last() == Some(&name) => *size += run.len(),
                _ => {
                    names.push(name);
                    sizes.push(run.len());
                }
            }
        }
    }

    /// Sets the groups of `data`, which must hold all the appended rows. Fails if a query's rows
    /// are not together on one worker. Every worker must call this together.
    pub(crate) fn attach(
        self,
        data: Dataset<'static>,
        workers: &dyn Collective,
    ) -> Result<Dataset<'static>> {
        let has_queries = self.0.is_some();
        let (names, sizes) = self.0.unwrap_or_default();
        let (all, rank) = (workers.exchange(names)?, workers.rank());
        let mut positions = FxHashMap::default();
        positions.extend(all[rank].iter().enumerate().rev().map(|(idx, name)| (name, idx)));
        let refusal = |idx: usize, problem: &str| {
            Err(data.targets().row_error(sizes[..idx].iter().sum(), problem))
        };
        if let Some(idx) = (0..sizes.len()).find(|&idx| positions[&all[rank][idx]] != idx) {
            return refusal(
                idx,
                "its query is apart from its earlier rows; sort the rows by query",
            );
        }
        let own_position = |(other, names): (usize, &Vec<String>)| {
            Some((*names.iter().filter_map(|name| positions.get(name)).min()?, other))
        };
        if let Some((idx, other)) = all[..rank].iter().enumerate().filter_map(own_position).min() {
            let problem = format!(
                "its query {} has rows with worker {other} too; give one worker all of a query",
                quoted(&all[rank][idx])
            );
            return refusal(idx, &problem);
        }
        if has_queries { data.with_group_sizes(sizes) } else { Ok(data) }
    }
}
