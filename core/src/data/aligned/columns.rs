//! Matches a dataset's columns to a model's features, by name or by position.

use std::collections::{HashMap, HashSet};

use crate::data::dataset::Dataset;
use crate::schema::{Schema, folded};
use crate::{Error, Result};

/// The data's column for each of the model's features, unless they are in the same order.
pub(crate) fn match_columns(data: &Dataset<'_>, model: &Schema) -> Result<Option<Vec<usize>>> {
    let (n_given, n_needed) = (data.n_features(), model.n_features());
    match (data.schema().feature_names(), model.feature_names()) {
        (Some(given), Some(needed)) if !std::ptr::eq(given, needed) && given != needed => {
            let found = find_columns(given, needed).into_iter().zip(needed);
            let column = |(column, name): (Option<_>, &String)| {
                column.ok_or_else(|| missing_column_error(name, given))
            };
            found.map(column).collect::<Result<_>>().map(Some)
        }
        _ if n_given == n_needed => Ok(None),
        // A worker's share that is too short or too long would shift those after it.
        _ if data.context.column_share().is_some() => Err(Error::data(format!(
            "the workers have {n_given} columns in all; the model needs {n_needed}"
        ))),
        _ if data.features.is_sparse() => Ok(None),
        // An identifier is text, so numbers in its place are more likely a shifted row.
        _ if n_given == model.n_original_columns()
            && model.left_out().keys().all(|&idx| data.schema().categories(idx).is_some()) =>
        {
            Ok(Some(model.without_left_out(0..n_given)))
        }
        // The data was sparse until its zeros were stored, so extra columns are ignored as they are
        // in sparse data.
        _ if n_given > n_needed && data.schema().absent_is_zero() => {
            Ok(Some((0..n_needed).collect()))
        }
        // A one-based model makes no use of feature 0, so any column can stand in for it.
        (None, _) if model.takes_width(n_given) => {
            Ok(Some(std::iter::once(0).chain(0..n_given).collect()))
        }
        _ => {
            Err(Error::data(format!("the data has {n_given} columns; the model needs {n_needed}")))
        }
    }
}

/// The position of each of `needed` among `given`: the exact match, or else the only one that
/// differs in nothing but case, spacing or underscores for spaces. No column is found twice.
pub(crate) fn find_columns(given: &[String], needed: &[String]) -> Vec<Option<usize>> {
    let positions: HashMap<&String, usize> = given.iter().zip(0..).collect();
    let mut found: Vec<_> = needed.iter().map(|name| positions.get(name).copied()).collect();
    if !found.contains(&None) {
        return found;
    }
    let key = |name: &String| folded(&name.replace('_', " "));
    let taken: HashSet<usize> = found.iter().flatten().copied().collect();
    let mut spare = HashMap::new();
    for (position, name) in given.iter().enumerate().filter(|(idx, _)| !taken.contains(idx)) {
        spare.entry(key(name)).and_modify(|shared| *shared = None).or_insert(Some(position));
    }
    for (column, name) in found.iter_mut().zip(needed).filter(|(column, _)| column.is_none()) {
        *column = spare.remove(&key(name)).flatten();
    }
    found
}

fn missing_column_error(name: &str, given: &[String]) -> Error {
    let closest = hedgerow_support::closest_name(name, given.iter().map(String::as_str));
    let hint = closest.map(|closest| format!("; the closest is {closest:?}")).unwrap_or_default();
    Error::data(format!("the model needs the column {name:?}, which the data lacks{hint}"))
}
