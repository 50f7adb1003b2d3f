//! Selects the columns of a table to read, and gives each its role.

mod features;
mod labels;
mod names;
mod sparse;

use hedgerow_core::{Error, Result};
use names::Names;
use serde::{Deserialize, Serialize};
pub(super) use sparse::indices;

use super::column::{ColumnPlan, Role};
use super::context::{Origin, ReadContext};
use crate::batch::{Field, Header, Usage};
use crate::options::Purpose;
use crate::parse::ColumnKind;

/// The columns to read from one table. All workers adopt the selection of the first table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ColumnSelection {
    /// The features come first, in the model's order if there is one.
    pub(crate) columns: Vec<ColumnPlan>,
    pub(crate) is_sparse: bool,
    /// Whether the dataset's features have names.
    pub(crate) is_named: bool,
}

impl ColumnSelection {
    pub(crate) fn of(header: &Header, context: ReadContext<'_>) -> Result<Self> {
        let is_named = match context.schema {
            Some(schema) => schema.feature_names().is_some(),
            None => {
                !context.options.is_numbers_only
                    && (header.is_named || context.origin != Origin::Frames)
            }
        };
        if header.is_sparse {
            return Ok(Self {
                columns: sparse::columns(header, context)?,
                is_sparse: true,
                is_named: false,
            });
        }
        let names = Names::of(header, context);
        let targets = targets(&names, context)?;
        let mut is_taken = vec![false; header.fields.len()];
        let take = |column: &ColumnPlan, is_taken: &mut [bool]| match column.position {
            Some(position) if std::mem::replace(&mut is_taken[position], true) => {
                let roles =
                    "a feature, the label, a time, an event, a weight, a group and a margin";
                Err(Error::data(format!("{column} can be only one of {roles}")))
            }
            _ => Ok(()),
        };
        targets.iter().try_for_each(|column| take(column, &mut is_taken))?;
        let mut columns = match context.schema {
            Some(schema) => features::of_model(&names, schema, &is_taken, context)?,
            None => features::of_new_model(&names, &is_taken, context)?,
        };
        columns.iter().try_for_each(|column| take(column, &mut is_taken))?;
        columns.extend(targets);
        if context.schema.is_none() {
            declare_kinds(&mut columns, &names, context)?;
        }
        for column in &columns {
            if let Some(Usage::Unreadable(what)) =
                column.position.map(|position| header.fields[position].usage)
            {
                let advice = context.to_leave_out(column);
                return Err(Error::data(format!(
                    "{column} holds {what}, which cannot be read; {advice} leaves it out"
                )));
            }
        }
        Ok(Self { columns, is_sparse: false, is_named })
    }

    /// The selection for a SageMaker channel that has no tables: only an empty label.
    pub(crate) fn label_alone() -> Self {
        let label = ColumnPlan::new("label".to_owned(), None, Role::Label, ColumnKind::Numbers);
        Self { columns: vec![label], is_sparse: false, is_named: false }
    }

    /// The position of each of these columns in a `later` table. Fails if the two have different
    /// columns.
    pub(crate) fn positions_in(
        &self,
        later: Self,
        context: ReadContext<'_>,
    ) -> Result<Vec<Option<usize>>> {
        let differs = |problem| Error::data(format!("{problem}; all files need the same columns"));
        let (first, mut columns) = (&self.columns, later.columns);
        if first.len() != columns.len() && !self.is_named && context.schema.is_none() {
            let problem =
                format!("it has {} columns, and the first file has {}", columns.len(), first.len());
            return Err(differs(problem));
        }
        // With a model, the features of every file are already in the model's order.
        if context.schema.is_none() && self.is_named {
            let header = Header::named(
                first.iter().map(|column| Field::named(column.name.clone())).collect(),
                "",
            );
            let names = Names::of(&header, context);
            let slot = |column: &ColumnPlan| {
                names.by_name(&column.name).ok()?.filter(|&slot| first[slot].role == column.role)
            };
            if let Some(extra) = columns.iter().find(|column| slot(column).is_none()) {
                return Err(differs(format!("its {extra} has no match in the first file")));
            }
            columns.sort_by_cached_key(slot);
            let is_absent =
                |&(idx, _): &(usize, &ColumnPlan)| columns.get(idx).and_then(slot) != Some(idx);
            if let Some((_, absent)) = first.iter().enumerate().find(is_absent) {
                return Err(differs(format!("it lacks the first file's {absent}")));
            }
            if let Some(extra) = columns.get(first.len()) {
                return Err(differs(format!("its {extra} has no match in the first file")));
            }
        }
        if !columns.iter().map(|column| column.role).eq(first.iter().map(|column| column.role)) {
            return Err(differs("only some of the files have weights or base margins".to_owned()));
        }
        Ok(columns.iter().map(|column| column.position).collect())
    }
}

/// Selects the columns that are not features: labels, weights, query ids and base margins.
fn targets(names: &Names<'_>, context: ReadContext<'_>) -> Result<Vec<ColumnPlan>> {
    let options = context.options;
    let mut columns =
        if context.needs_labels() { labels::find(names, context)? } else { Vec::new() };
    if let Some(given) = &options.labels.weight {
        if context.purpose == Some(Purpose::Validation) && names.find(given)?.is_none() {
            context
                .warnings
                .warn(format!("a validation set has no {given:?}, so its rows count equally"));
        } else {
            columns.push(names.column(
                names.require(given, "for --weight")?,
                Role::Weight,
                ColumnKind::Numbers,
            ));
        }
    }
    if let Some(given) = &options.labels.group {
        // Query ids are read as text, since a float may not tell two large ids apart.
        columns.push(names.column(
            names.require(given, "for --group")?,
            Role::Group,
            ColumnKind::Text,
        ));
    }
    // If the table has none of the model's offset columns, the offset is 0 and the model warns of
    // it.
    let remembered = context.schema.map_or(&[][..], |schema| schema.offset_columns());
    let is_there = |name: &String| !matches!(names.by_name(name), Ok(None));
    let is_ignored = |name: &String| {
        let position = names.by_name(name).ok().flatten();
        options.columns.ignore.iter().any(|given| names.find(given).ok().flatten() == position)
    };
    let (margins, wanted_for) = match &options.columns.base_margin[..] {
        [] if remembered.iter().any(|name| is_there(name) && !is_ignored(name)) => {
            (remembered, "for the model's offset")
        }
        given => (given, "for --base-margin"),
    };
    for given in margins {
        columns.push(names.column(
            names.require(given, wanted_for)?,
            Role::BaseMargin,
            ColumnKind::Numbers,
        ));
    }
    Ok(columns)
}

/// Applies the column types that the caller and the format declare, for a new model.
fn declare_kinds(
    columns: &mut [ColumnPlan],
    names: &Names<'_>,
    context: ReadContext<'_>,
) -> Result<()> {
    let mut is_categorical: Vec<bool> =
        names.header.fields.iter().map(|field| field.is_categorical).collect();
    for given in context.options.types.categorical.iter() {
        is_categorical[names.require(given, "for --categorical")?] = true;
    }
    for column in columns.iter_mut().filter(|column| column.kind == ColumnKind::Unknown) {
        if context.options.is_numbers_only {
            column.kind = ColumnKind::Numbers;
        } else if column.position.is_some_and(|position| is_categorical[position]) {
            column.kind = ColumnKind::Text;
        }
    }
    Ok(())
}
