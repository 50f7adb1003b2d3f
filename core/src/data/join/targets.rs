//! Gives all the workers of a column split the same targets.
//!
//! The workers that have a kind of target compare checksums of it, which also shows whether their
//! rows are in the same order.

use ndarray::Array2;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::data::dataset::Dataset;
use crate::targets::TimeBounds;
use crate::{Context, Error, Planes, Result};

/// A number of columns, and their values row by row.
type Table = (usize, Vec<f32>);

impl Dataset<'_> {
    /// The same rows, with each kind of target that any worker has for them.
    pub(super) fn with_common_targets(mut self, everyone: &Context) -> Result<Self> {
        let (own, n_rows) = (self.targets.clone(), self.n_rows());
        let table = |planes: &Planes<f32>| -> Table {
            (planes.n_outputs(), planes.view().iter().copied().collect())
        };
        let array = |(n_columns, values): Table| {
            Array2::from_shape_vec((n_rows, n_columns), values).map_err(Error::other)
        };

        let labels = Some(own.labels()).filter(|labels| labels.n_outputs() > 0);
        let (classes, class_type) =
            (self.schema.classes().map(<[_]>::to_vec), self.schema.class_type);
        let labels = labels.map(|labels| (table(labels), classes, class_type));
        if let Some((labels, classes, class_type)) = share_targets("labels", labels, everyone)? {
            self = self.with_label_columns(array(labels)?.view())?;
            self =
                classes.into_iter().try_fold(self, Self::with_classes)?.with_class_type(class_type);
        }
        if let Some(weights) =
            share_targets("weights", own.weights().map(<[f32]>::to_vec), everyone)?
        {
            self = self.with_weights(weights)?;
        }
        if let Some(margins) =
            share_targets("base margins", own.base_margin().map(table), everyone)?
        {
            self = self.with_base_margin(array(margins)?.view())?;
        }
        let sizes = own.groups().map(|groups| groups.map(|rows| rows.len()).collect::<Vec<_>>());
        if let Some(sizes) = share_targets("groups", sizes, everyone)? {
            self = self.with_group_sizes(sizes)?;
        }
        let times = own.time_bounds().map(|all| all.iter().map(TimeBounds::times).collect());
        if let Some(times) = share_targets::<Vec<[f32; 2]>>("survival times", times, everyone)? {
            let bound = |side: usize| times.iter().map(move |times| times[side]);
            self = self.with_time_bounds(bound(0), bound(1))?;
        }
        Ok(self)
    }
}

/// Checks that the workers' targets of one `kind` agree. Returns a copy of them if this worker has
/// none of its `own`.
fn share_targets<T: Serialize + DeserializeOwned>(
    kind: &str,
    own: Option<T>,
    everyone: &Context,
) -> Result<Option<T>> {
    let bytes = own.map(|own| rmp_serde::to_vec(&own)).transpose().map_err(Error::other)?;
    let checksums = everyone.exchange(bytes.as_deref().map(crc32fast::hash))?;
    let mut holders = checksums.iter().enumerate().filter(|(_, checksum)| checksum.is_some());
    let Some((first_rank, first)) = holders.next() else { return Ok(None) };
    if let Some((rank, _)) = holders.find(|(_, checksum)| *checksum != first) {
        return Err(Error::data(format!(
            "workers {first_rank} and {rank} have different {kind}; under a column split all need \
             the same rows, in the same order"
        )));
    }
    if !checksums.contains(&None) {
        return Ok(None);
    }
    let is_lacking = bytes.is_none();
    let sent = everyone.collective().broadcast(bytes.unwrap_or_default(), first_rank)?;
    is_lacking.then(|| rmp_serde::from_slice(&sent).map_err(Error::other)).transpose()
}
