//! Gives a dataset the columns that are not features: labels, weights, queries and margins.

mod queries;
mod survival;

use hedgerow_core::ndarray::ArrayView2;
use hedgerow_core::{Dataset, Error, Result};

use crate::columns::{Column, Role};
use crate::rows::{Places, Rows};
pub(crate) use queries::Queries;
pub(crate) use survival::{Times, check_event_values};

#[derive(Default)]
pub(crate) struct Targets {
    labels: Option<Vec<f32>>,
    classes: Option<Vec<String>>,
    weights: Option<Vec<f32>>,
    base_margins: Vec<Vec<f32>>,
}

/// Copies the targets out of `rows`. `names` has the names of the codes of each text column.
pub(crate) fn take(
    rows: &Rows,
    columns: &[Column<'_>],
    names: &mut [Option<Vec<String>>],
    queries: &mut Queries,
) -> Result<Targets> {
    let mut targets = Targets::default();
    for (slot, column) in columns.iter().enumerate() {
        let complete = |what| complete(rows, slot, column, what);
        match column.role {
            Role::Feature | Role::Time | Role::Event | Role::Lower | Role::Upper => {}
            Role::Label => {
                (targets.labels, targets.classes) = (Some(complete("label")?), names[slot].take());
            }
            Role::Weight => targets.weights = Some(complete("weight")?),
            Role::Group => {
                let names = names[slot].take().unwrap_or_default();
                queries.extend(&complete("group")?, |&code| names[code as usize].clone());
            }
            Role::BaseMargin => targets.base_margins.push(complete("base margin")?),
        }
    }
    Ok(targets)
}

/// The values of a column in which every row needs one.
fn complete(rows: &Rows, slot: usize, column: &Column<'_>, what: &str) -> Result<Vec<f32>> {
    let values = rows.column(slot);
    let problem = format!("the {what} is missing; fill in {column}, or remove the row");
    match values.iter().position(|value| value.is_nan()) {
        Some(row) => Err(rows.error(row, problem)),
        None => Ok(values),
    }
}

impl Targets {
    pub(crate) fn attach(self, data: Dataset<'static>, places: Places) -> Result<Dataset<'static>> {
        let mut data = data.with_row_names(move |row| places.name(row));
        if let Some(labels) = self.labels {
            data = data.with_labels(labels)?;
        }
        if let Some(classes) = self.classes {
            data = data.with_classes(classes)?;
        }
        if let Some(weights) = self.weights {
            data = data.with_weights(weights)?;
        }
        if !self.base_margins.is_empty() {
            let values = self.base_margins.concat();
            let by_output =
                ArrayView2::from_shape((self.base_margins.len(), data.n_rows()), &values);
            data = data.with_base_margin(by_output.map_err(Error::other)?.t())?;
        }
        Ok(data)
    }
}
