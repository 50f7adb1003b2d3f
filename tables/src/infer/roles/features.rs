//! Finds the features: every spare column for a new model, and its own for one that exists.

use hedgerow_core::Result;
use hedgerow_core::data::{Categories, Schema};
use rustc_hash::FxHashSet;

use super::labels::trained_labels;
use super::names::Names;
use crate::cell::is_same_name;
use crate::infer::column::{Column, Role, place_name};
use crate::infer::request::Request;
use crate::parse::Kind;

/// Every column that has no other role.
pub(super) fn of_new_model(
    names: &Names<'_>,
    is_taken: &[bool],
    request: Request<'_>,
) -> Result<Vec<Column>> {
    let mut is_taken = is_taken.to_vec();
    if let Some(given) =
        request.options.columns.ignore.iter().find(|given| !names.take(given, &mut is_taken))
    {
        return Err(names.lacks(given, "for --ignore"));
    }
    let mut columns = Vec::new();
    for position in (0..names.n_columns()).filter(|&position| !is_taken[position]) {
        if !names.is_row_numbers(position) {
            columns.push(names.column(position, Role::Feature, Kind::Unknown));
            names.by_name(&names.name(position))?;
        } else if names.is_named {
            let problem = "so it is left out; name it to make it a feature";
            request.warnings.warn(format!("column {position} has no name, {problem}"));
        }
    }
    Ok(columns)
}

pub(super) fn of_model(
    names: &Names<'_>,
    schema: &Schema,
    is_taken: &[bool],
    request: Request<'_>,
) -> Result<Vec<Column>> {
    let features = schema.feature_names();
    let has_same_places =
        |own: &[String]| own.iter().all(|own| matches!(names.by_name(own), Ok(Some(_))));
    let mut identifiers = Vec::new();
    let positions = match features {
        Some(own) if names.is_named && !schema.is_positional() || has_same_places(own) => {
            by_name(names, schema, own)?
        }
        _ => in_order(names, schema, is_taken, &mut identifiers, request)?,
    };
    let column = |(feature_idx, position): (usize, Option<usize>)| {
        let name = match (features, position) {
            (Some(own), _) => own[feature_idx].clone(),
            (None, Some(position)) => names.name(position).into_owned(),
            (None, None) => place_name(feature_idx, schema.n_features()),
        };
        // A model that has only codes takes those that a frame declares.
        let has_levels = position.is_some_and(|own| names.header.fields[own].levels.is_some());
        let kind = match schema.categories(feature_idx) {
            Some(Categories::Named(_)) => Kind::Text,
            Some(_) if has_levels => Kind::Text,
            _ => Kind::Numbers,
        };
        Column::new(name, position, Role::Feature, kind)
    };
    // Only whether they hold numbers matters, which would show the rows to be shifted.
    let identifier = |position| names.column(position, Role::Identifier, Kind::Numbers);
    Ok(positions
        .into_iter()
        .enumerate()
        .map(column)
        .chain(identifiers.into_iter().map(identifier))
        .collect())
}

/// Where names are no help, the columns that are left must be exactly the features, or those and the
/// `identifiers` that training left out.
fn in_order(
    names: &Names<'_>,
    schema: &Schema,
    is_taken: &[bool],
    identifiers: &mut Vec<usize>,
    request: Request<'_>,
) -> Result<Vec<Option<usize>>> {
    let mut is_taken = is_taken.to_vec();
    let labels = request.labels().map(|(_, given)| given);
    for given in request.options.columns.ignore.iter().map(String::as_str).chain(labels) {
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
                .filter(|its| left_out.contains_key(&its.0))
                .map(|its| its.1),
        );
        Ok(left
            .enumerate()
            .filter(|(idx, _)| !left_out.contains_key(idx))
            .map(|its| its.1)
            .collect())
    } else if n_given + 1 == n_needed && schema.is_one_based() {
        schema.warn_of_short_rows(request.warnings);
        Ok(std::iter::once(None).chain(left).collect())
    } else {
        let advice = if n_given > n_needed && request.has_flags() {
            "; name the others with --ignore"
        } else {
            ""
        };
        Err(request.hints().mismatch(format!(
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
    // Where a model has both `x` and `X`, neither stands in for the other.
    let labels = trained_labels(Some(schema)).map(|(_, name)| name);
    let known: FxHashSet<&str> = features.iter().map(String::as_str).chain(labels).collect();
    let mut is_used = vec![false; names.n_columns()];
    let position = |name: &String| {
        let is_own = |&position: &usize| {
            let own = names.name(position);
            own == **name
                || !known.contains(&*own) && !std::mem::replace(&mut is_used[position], true)
        };
        names
            .by_name(name)?
            .filter(is_own)
            .map(Some)
            .ok_or_else(|| names.lacks(name, "for the model"))
    };
    features.iter().map(position).collect()
}
