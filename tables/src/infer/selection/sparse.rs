//! Selects the label, weight and query columns of a sparse table, whose format fixes their roles.

use hedgerow_core::{Error, Result};

use super::labels::label_kind;
use crate::batch::{Field, Header, Usage};
use crate::infer::column::{ColumnPlan, Role};
use crate::infer::context::ReadContext;
use crate::parse::ColumnKind;

pub(super) fn columns(header: &Header, context: ReadContext<'_>) -> Result<Vec<ColumnPlan>> {
    let (labels, margins) = (&context.options.labels, &context.options.columns.base_margin);
    for (is_given, flag, advice) in [
        (labels.weight.is_some(), "--weight", "write label:weight, or add a .weight file"),
        (labels.group.is_some(), "--group", "put qid:N after each label, or add a .group file"),
        (!margins.is_empty(), "--base-margin", "add a .base_margin file"),
    ] {
        if is_given {
            return Err(Error::data(format!("LIBSVM has no column for {flag}; {advice}")));
        }
    }
    if labels.label.as_ref().is_some_and(|label| label != "0") {
        context.warnings.warn("--label is unused, since a LIBSVM line starts with its label");
    }
    let column = |(position, field): (usize, &Field)| {
        let (role, kind) = match field.usage {
            Usage::Weight => (Role::Weight, ColumnKind::Numbers),
            Usage::Query => (Role::Group, ColumnKind::Text),
            _ if label_kind(context.schema) == ColumnKind::Text => (Role::Label, ColumnKind::Text),
            _ => (Role::Label, ColumnKind::Numbers),
        };
        let mut column = ColumnPlan::new(field.name.clone(), Some(position), role, kind);
        column.is_optional = role != Role::Label;
        column
    };
    Ok(header.fields.iter().enumerate().filter(|_| context.needs_labels()).map(column).collect())
}

/// Parses the feature indices given to `flag`, and sorts them.
pub(in crate::infer) fn indices(given: &[String], flag: &str) -> Result<Vec<u32>> {
    let parse = |text: &String| {
        let problem = || format!("{flag} got {text:?}; a LIBSVM column is given by its index");
        text.parse().map_err(|_| Error::data(problem()))
    };
    let mut indices = given.iter().map(parse).collect::<Result<Vec<u32>>>()?;
    indices.sort_unstable();
    Ok(indices)
}
