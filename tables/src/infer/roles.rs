//! Chooses which of a table's columns to read, and what each is for.

mod features;
mod labels;
mod names;
mod sparse;

use hedgerow_core::{Error, Result};
use names::Names;
use serde::{Deserialize, Serialize};
pub(super) use sparse::indices;

use super::column::{Column, Role};
use super::request::{Origin, Request};
use crate::batch::{Field, Header, Usage};
use crate::options::Purpose;
use crate::parse::Kind;

/// The columns that are read of one table. Workers take that of the first table of them all.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Choice {
    /// The features come first, in the model's order if there is one.
    pub(crate) columns: Vec<Column>,
    pub(crate) is_sparse: bool,
    /// Whether the dataset's features have names.
    pub(crate) is_named: bool,
}

impl Choice {
    pub(crate) fn of(header: &Header, request: Request<'_>) -> Result<Self> {
        let is_named = match request.schema {
            Some(schema) => schema.feature_names().is_some(),
            None => {
                !request.options.is_numbers_only
                    && (header.is_named || request.origin != Origin::Frames)
            }
        };
        if header.is_sparse {
            return Ok(Self {
                columns: sparse::columns(header, request)?,
                is_sparse: true,
                is_named: false,
            });
        }
        let names = Names::of(header, request);
        let targets = targets(&names, request)?;
        let mut is_taken = vec![false; header.fields.len()];
        let take = |column: &Column, is_taken: &mut [bool]| match column.position {
            Some(position) if std::mem::replace(&mut is_taken[position], true) => {
                let roles =
                    "a feature, the label, a time, an event, a weight, a group and a margin";
                Err(Error::data(format!("{column} can be only one of {roles}")))
            }
            _ => Ok(()),
        };
        targets.iter().try_for_each(|column| take(column, &mut is_taken))?;
        let mut columns = match request.schema {
            Some(schema) => features::of_model(&names, schema, &is_taken, request)?,
            None => features::of_new_model(&names, &is_taken, request)?,
        };
        columns.iter().try_for_each(|column| take(column, &mut is_taken))?;
        columns.extend(targets);
        if request.schema.is_none() {
            declare_kinds(&mut columns, &names, request)?;
        }
        for column in &columns {
            if let Some(Usage::Unreadable(what)) =
                column.position.map(|own| header.fields[own].usage)
            {
                let advice = request.to_leave_out(column);
                return Err(Error::data(format!(
                    "{column} holds {what}, which cannot be read; {advice} leaves it out"
                )));
            }
        }
        Ok(Self { columns, is_sparse: false, is_named })
    }

    /// That of SageMaker's tables, where there are none.
    pub(crate) fn label_alone() -> Self {
        let label = Column::new("label".to_owned(), None, Role::Label, Kind::Numbers);
        Self { columns: vec![label], is_sparse: false, is_named: false }
    }

    /// Where each of these columns is in a `later` table.
    pub(crate) fn positions_in(
        &self,
        later: Self,
        request: Request<'_>,
    ) -> Result<Vec<Option<usize>>> {
        let differs = |problem| Error::data(format!("{problem}; all files need the same columns"));
        let (first, mut columns) = (&self.columns, later.columns);
        if first.len() != columns.len() && !self.is_named && request.schema.is_none() {
            let problem =
                format!("it has {} columns, and the first file has {}", columns.len(), first.len());
            return Err(differs(problem));
        }
        // A model puts the features of every file in its own order.
        if request.schema.is_none() && self.is_named {
            let header =
                Header::named(first.iter().map(|own| Field::named(own.name.clone())).collect(), "");
            let names = Names::of(&header, request);
            let slot = |column: &Column| {
                names.by_name(&column.name).ok()?.filter(|&slot| first[slot].role == column.role)
            };
            if let Some(extra) = columns.iter().find(|column| slot(column).is_none()) {
                return Err(differs(format!("its {extra} has no match in the first file")));
            }
            columns.sort_by_cached_key(slot);
            let is_absent =
                |&(idx, _): &(usize, &Column)| columns.get(idx).and_then(slot) != Some(idx);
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

/// The columns that are not features.
fn targets(names: &Names<'_>, request: Request<'_>) -> Result<Vec<Column>> {
    let options = request.options;
    let mut columns =
        if request.needs_labels() { labels::find(names, request)? } else { Vec::new() };
    if let Some(given) = &options.labels.weight {
        if request.purpose == Some(Purpose::Validation) && names.find(given)?.is_none() {
            request
                .warnings
                .warn(format!("a validation set has no {given:?}, so its rows count equally"));
        } else {
            columns.push(names.column(
                names.require(given, "for --weight")?,
                Role::Weight,
                Kind::Numbers,
            ));
        }
    }
    if let Some(given) = &options.labels.group {
        // As text, since an id may be too large for a float to tell it from the next.
        columns.push(names.column(names.require(given, "for --group")?, Role::Group, Kind::Text));
    }
    // A table with none of the model's offset columns has the offset 0, of which the model warns.
    let remembered = request.schema.map_or(&[][..], |schema| schema.offset_columns());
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
            Kind::Numbers,
        ));
    }
    Ok(columns)
}

/// Applies what the caller and the format say of the columns of a new model.
fn declare_kinds(columns: &mut [Column], names: &Names<'_>, request: Request<'_>) -> Result<()> {
    let mut is_categorical: Vec<bool> =
        names.header.fields.iter().map(|field| field.is_categorical).collect();
    for given in request.options.types.categorical.iter() {
        is_categorical[names.require(given, "for --categorical")?] = true;
    }
    for column in columns.iter_mut().filter(|column| column.kind == Kind::Unknown) {
        if request.options.is_numbers_only {
            column.kind = Kind::Numbers;
        } else if column.position.is_some_and(|position| is_categorical[position]) {
            column.kind = Kind::Text;
        }
    }
    Ok(())
}
