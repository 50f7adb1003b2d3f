//! Spills the batches' targets to disk until the row count shows whether they fit in memory.

use std::sync::Arc;

use hedgerow_support::memory::Budget;
use hedgerow_support::threads::blocks;

use super::codes::Interner;
use crate::data::dataset::Dataset;
use crate::data::summary::TargetKinds;
use crate::matrix::SpillFile;
use crate::schema::Schema;
use crate::targets::{RowNames, Targets, TimeBounds};
use crate::{Planes, Result};

const BLOCK_VALUES: usize = 1 << 16;

#[derive(Debug)]
pub(super) struct TargetFile {
    /// For each row: its labels, base margins, weight and time bounds, where present.
    numbers: SpillFile<f32>,
    n_rows: usize,
    classes: Interner,
    group_starts: Vec<usize>,
    /// The rows of each batch that has names for them.
    row_names: Vec<(std::ops::Range<usize>, RowNames)>,
}

impl TargetFile {
    pub(super) fn new(budget: &Budget) -> Self {
        Self {
            numbers: SpillFile::new(budget),
            n_rows: 0,
            classes: Interner::default(),
            group_starts: vec![0],
            row_names: Vec::new(),
        }
    }

    pub(super) fn append(&mut self, batch: &Dataset<'_>) -> Result<()> {
        let targets = batch.targets();
        let classes = batch.schema().classes().map(|names| self.classes.codes(names));
        let planes = [Some(targets.labels()), targets.base_margin()].into_iter().flatten();
        let columns: Vec<&[f32]> = planes
            .flat_map(|planes| (0..planes.n_outputs()).map(|idx| planes.plane(idx)))
            .chain(targets.weights())
            .collect();
        let n_labels = targets.labels().n_outputs();
        let mut numbers = Vec::new();
        for rows in blocks(targets.n_rows(), BLOCK_VALUES.div_ceil(columns.len().max(1))) {
            numbers.clear();
            for row in rows {
                numbers.extend(columns.iter().enumerate().map(|(idx, column)| match &classes {
                    Some(codes) if idx < n_labels => codes[column[row] as usize],
                    _ => column[row],
                }));
                numbers.extend(targets.time_bounds().iter().flat_map(|bounds| bounds[row].times()));
            }
            self.numbers.append(&numbers)?;
        }
        let rows = self.n_rows..self.n_rows + targets.n_rows();
        self.group_starts
            .extend(targets.groups().into_iter().flatten().map(|own| rows.start + own.end));
        self.n_rows = rows.end;
        self.row_names.extend(targets.row_names.clone().map(|names| (rows, names)));
        Ok(())
    }

    pub(super) fn finish(
        self,
        kinds: &TargetKinds,
        schema: &Schema,
        budget: &Budget,
    ) -> Result<Targets> {
        let Self { numbers, n_rows, classes, group_starts, row_names } = self;
        let planes = |n_outputs| Planes::<f32>::zeros_within(n_rows, n_outputs, budget);
        let mut labels = planes(kinds.n_labels)?;
        let mut base_margin = kinds.n_base_margins.map(planes).transpose()?;
        let mut weights = kinds.has_weights.then(|| budget.zeroed(n_rows)).transpose()?;
        let mut bounds = kinds.has_time_bounds.then(|| budget.zeroed(n_rows)).transpose()?;

        let planes = std::iter::once(&mut labels).chain(&mut base_margin);
        let mut columns: Vec<&mut [f32]> = planes
            .flat_map(|planes| planes.planes_mut(0..planes.n_outputs()).chunks_mut(n_rows))
            .chain(weights.as_deref_mut())
            .collect();
        let width = (numbers.len() / n_rows).max(1);
        let mut block = Vec::new();
        for rows in blocks(numbers.len() / width, BLOCK_VALUES.div_ceil(width)) {
            block.resize(rows.len() * width, 0.0);
            numbers.read(rows.start * width, &mut block)?;
            for (row, own) in rows.zip(block.chunks(width)) {
                columns.iter_mut().zip(own).for_each(|(column, &number)| column[row] = number);
                if let (Some(bounds), &[.., lower, upper]) = (&mut bounds, own) {
                    bounds[row] = TimeBounds::new(lower, upper);
                }
            }
        }
        if let Some(names) = schema.classes() {
            let codes = classes.positions_in(names);
            let labels = labels.planes_mut(0..kinds.n_labels);
            labels.iter_mut().for_each(|label| *label = codes[*label as usize]);
        }
        let name = move |row: usize| match row_names
            .get(row_names.partition_point(|(rows, _)| rows.end <= row))
        {
            Some((rows, RowNames(name))) if rows.contains(&row) => name(row - rows.start),
            _ => format!("row {row}"),
        };
        Ok(Targets {
            labels: Arc::new(labels),
            weights: weights.map(Arc::new),
            base_margin: base_margin.map(Arc::new),
            group_starts: kinds.has_groups.then(|| Arc::new(group_starts)),
            time_bounds: bounds.map(Arc::new),
            row_names: Some(RowNames(Arc::new(name))),
            budget: budget.clone(),
        })
    }
}
