//! Selects the feature columns: every unused column for a new model, or an existing model's
//! features.

use hedgerow_core::Result;
use hedgerow_core::data::{Categories, Schema};
use rustc_hash::FxHashSet;

use super::labels::trained_labels;
use super::names::Names;
use crate::cell::is_same_name;
use crate::infer::column::{ColumnPlan, Role, positional_name};
use crate::infer::context::ReadContext;
use crate::parse::ColumnKind;

/// Every column that has no other role and is not ignored.
pub(super) fn of_new_model(
    names: &Names<'_>,
    is_taken: &[bool],
    context: ReadContext<'_>,
) -> Result<Vec<ColumnPlan>> {
    let mut is_taken = is_taken.to_vec();
    if let Some(given) =
        context.options.columns.ignore.iter().find(|given| !names.take(given, &mut is_taken))
    {
        return Err(names.lacks(given, "for --ignore"));
    }
    let mut columns = Vec::new();
    for position in (0..names.n_columns()).filter(|&position| !is_taken[position]) {
        if !names.is_row_numbers(position) {
            columns.push(names.column(position, Role::Feature, ColumnKind::Unknown));
            names.by_name(&names.name(position))?;
        } else if names.is_named {
            let problem = "so it is left out; name it to make it a feature";
            context.warnings.warn(format!("column {position} has no name, {problem}"));
        }
    }
    Ok(columns)
}

/// The columns of a model's features, matched by name if possible and otherwise by position.
pub(super) fn of_model(
    names: &Names<'_>,
    schema: &Schema,
    is_taken: &[bool],
    context: ReadContext<'_>,
) -> Result<Vec<ColumnPlan>> {
    let features = schema.feature_names();
    let has_same_positions =
        |wanted: &[String]| wanted.iter().all(|name| matches!(names.by_name(name), Ok(Some(_))));
    let mut identifiers = Vec::new();
    let positions = match features {
        Some(wanted) if names.is_named && !schema.is_positional() || has_same_positions(wanted) => {
            by_name(names, schema, wanted)?
        }
        _ => in_order(names, schema, is_taken, &mut identifiers, context)?,
    };
    let column = |(feature_idx, position): (usize, Option<usize>)| {
        let name = match (features, position) {
            (Some(wanted), _) => wanted[feature_idx].clone(),
            (None, Some(position)) => names.name(position).into_owned(),
            (None, None) => positional_name(feature_idx, schema.n_features()),
        };
        // If the model has unnamed category codes, it uses the codes that a frame declares.
        let has_levels = position.is_some_and(|idx| names.header.fields[idx].levels.is_some());
        let kind = match schema.categories(feature_idx) {
            Some(Categories::Named(_)) => ColumnKind::Text,
            Some(_) if has_levels => ColumnKind::Text,
            _ => ColumnKind::Numbers,
        };
        ColumnPlan::new(name, position, Role::Feature, kind)
    };
    // Identifiers are parsed only to check that they are not numbers, which would mean that the
    // columns are shifted.
    let identifier = |position| names.column(position, Role::Identifier, ColumnKind::Numbers);
    Ok(positions
        .into_iter()
        .enumerate()
        .map(column)
        .chain(identifiers.into_iter().map(identifier))
        .collect())
}

/// Matches features by position. The unused columns must be exactly the model's features, with or
/// without the identifier columns that training dropped. The positions of those go into
/// `identifiers`.
fn in_order(
    names: &Names<'_>,
    schema: &Schema,
    is_taken: &[bool],
    identifiers: &mut Vec<usize>,
    context: ReadContext<'_>,
) -> Result<Vec<Option<usize>>> {
    let mut is_taken = is_taken.to_vec();
    let labels = context.labels().map(|(_, given)| given);
    for given in context.options.columns.ignore.iter().map(String::as_str).chain(labels) {
        names.take(given, &mut is_taken);
    }
    let is_left = |&position: &usize| {
        let was_label = |(_, label)| is_same_name(label, &names.name(position));
        !is_taken[position]
            && !names.is_row_numbers(position)
            && !trained_labels(Some(schema)).any(was_label)
    };
    let left = (0..names.n_columns()).filter(is_left).map(Some);
    let (n_given, n_needed, left_out) =
        (left.clone().count(), schema.n_features(), schema.left_out());
    if n_given == n_needed {
        Ok(left.collect())
    } else if n_given == n_needed + left_out.len() {
        identifiers.extend(
            left.clone()
                .flatten()
                .enumerate()
                .filter(|(idx, _)| left_out.contains_key(idx))
                .map(|(_, position)| position),
        );
        Ok(left
            .enumerate()
            .filter(|(idx, _)| !left_out.contains_key(idx))
            .map(|(_, position)| position)
            .collect())
    } else if n_given + 1 == n_needed && schema.is_one_based() {
        schema.warn_of_short_rows(context.warnings);
        Ok(std::iter::once(None).chain(left).collect())
    } else {
        let advice = if n_given > n_needed && context.has_flags() {
            "; name the others with --ignore"
        } else {
            ""
        };
        Err(context.source_hints().mismatch(format!(
            "it has {n_given} columns that could be features, with no names to match them by, and \
             the model has {n_needed}{advice}"
        )))
    }
}

/// The position of each of a model's `features`.
fn by_name(names: &Names<'_>, schema: &Schema, features: &[String]) -> Result<Vec<Option<usize>>> {
    if names.is_named && names.header.fields.iter().map(|field| &field.name).eq(features) {
        return Ok((0..features.len()).map(Some).collect());
    }
    // If a model has both `x` and `X`, neither may match the other's column.
    let labels = trained_labels(Some(schema)).map(|(_, name)| name);
    let known: FxHashSet<&str> = features.iter().map(String::as_str).chain(labels).collect();
    let mut is_used = vec![false; names.n_columns()];
    let position = |name: &String| {
        let is_own = |&position: &usize| {
            let found = names.name(position);
            found == **name
                || !known.contains(&*found) && !std::mem::replace(&mut is_used[position], true)
        };
        names
            .by_name(name)?
            .filter(is_own)
            .map(Some)
            .ok_or_else(|| names.lacks(name, "for the model"))
    };
    features.iter().map(position).collect()
}
