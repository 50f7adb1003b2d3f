//! Finds the columns to learn from: a label, or two that give survival times.

use hedgerow_core::data::{LevelType, Schema, SurvivalColumns};
use hedgerow_core::{Error, Result};

use super::names::Names;
use crate::cell::is_same_name;
use crate::infer::column::{Column, Role, place};
use crate::infer::request::Request;
use crate::options::Purpose;
use crate::parse::Kind;

pub(super) fn find(names: &Names<'_>, request: Request<'_>) -> Result<Vec<Column>> {
    let column = |(role, given): (Role, Option<&str>)| {
        let kind = match role {
            Role::Label => label_kind(request.schema),
            // As text, since any word may be named as the one that means an event.
            Role::Event => Kind::Text,
            _ => Kind::Numbers,
        };
        let trained = trained_labels(request.schema).find(|&(own, _)| own == role).map(|its| its.1);
        let flag = role.flag();
        let position = match (
            given,
            trained.map(|name| names.by_name(name)).transpose()?.flatten(),
            trained,
        ) {
            (_, Some(position), _) if request.purpose == Some(Purpose::Validation) => position,
            (Some(given), ..) => names.require(given, &format!("for {flag}"))?,
            (None, Some(position), _) => position,
            (None, None, Some(name)) if names.is_named && place(name).is_none() => {
                return Err(names.lacks(name, &format!("for the labels ({flag} names another)")));
            }
            _ => {
                return Err(Error::param(
                    flag,
                    format!("name the labels' column; {}", names.list()),
                ));
            }
        };
        let mut column = names.column(position, role, kind);
        if let Some(trained) = trained.filter(|name| is_same_name(name, &column.name)) {
            column.name = trained.to_owned();
        }
        Ok(column)
    };
    wanted(request)?.into_iter().map(column).collect()
}

pub(super) fn label_kind(schema: Option<&Schema>) -> Kind {
    match schema {
        // Booleans have many spellings, and a model matches 0 and 1 to its classes.
        Some(own) if own.classes().is_some() && own.class_type() != LevelType::Boolean => {
            Kind::Text
        }
        Some(_) => Kind::Numbers,
        None => Kind::Unknown,
    }
}

/// The roles that the labels have, each with the column that the reader names for it, if any.
fn wanted(request: Request<'_>) -> Result<Vec<(Role, Option<&str>)>> {
    let given: Vec<_> = request.labels().collect();
    let mut roles: Vec<Role> = given.iter().map(|&(role, _)| role).collect();
    if roles.is_empty() {
        roles.extend(trained_labels(request.schema).map(|(role, _)| role));
    }
    let forms: [&[Role]; 3] =
        [&[Role::Label], &[Role::Time, Role::Event], &[Role::Lower, Role::Upper]];
    let Some(form) = forms.into_iter().find(|form| roles.iter().all(|role| form.contains(role)))
    else {
        let problem = "give only one of --label, --time with --event, and --lower with --upper";
        return Err(Error::param(roles[0].flag(), problem));
    };
    if !request.options.labels.event_value.is_empty() && !form.contains(&Role::Event) {
        return Err(Error::param("--event-value", "it needs --time and --event"));
    }
    let name = |role| given.iter().find(|&&(own, _)| own == role).map(|&(_, name)| name);
    Ok(form.iter().map(|&role| (role, name(role))).collect())
}

/// The columns that a model learned from.
pub(super) fn trained_labels(schema: Option<&Schema>) -> impl Iterator<Item = (Role, &str)> {
    let survival = schema.and_then(Schema::survival_columns).map(|columns| {
        let is_event = matches!(columns, SurvivalColumns::Event { .. });
        let roles = if is_event { [Role::Time, Role::Event] } else { [Role::Lower, Role::Upper] };
        roles.into_iter().zip(columns.names())
    });
    let label = schema.and_then(Schema::label_name).map(|name| (Role::Label, name));
    label.into_iter().chain(survival.into_iter().flatten())
}
