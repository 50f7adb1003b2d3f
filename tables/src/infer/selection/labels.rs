//! Selects the label column, or the two columns that give survival times.

use hedgerow_core::data::{LevelType, Schema, SurvivalColumns};
use hedgerow_core::{Error, Result};

use super::names::Names;
use crate::cell::is_same_name;
use crate::infer::column::{ColumnPlan, Role, position_in_name};
use crate::infer::context::ReadContext;
use crate::options::Purpose;
use crate::parse::ColumnKind;

pub(super) fn find(names: &Names<'_>, context: ReadContext<'_>) -> Result<Vec<ColumnPlan>> {
    let column = |(role, given): (Role, Option<&str>)| {
        let kind = match role {
            Role::Label => label_kind(context.schema),
            // Events are read as text, since `--event-value` may name any string.
            Role::Event => ColumnKind::Text,
            _ => ColumnKind::Numbers,
        };
        let trained =
            trained_labels(context.schema).find(|&(other, _)| other == role).map(|(_, name)| name);
        let flag = role.flag();
        let position = match (
            given,
            trained.map(|name| names.by_name(name)).transpose()?.flatten(),
            trained,
        ) {
            (_, Some(position), _) if context.purpose == Some(Purpose::Validation) => position,
            (Some(given), ..) => names.require(given, &format!("for {flag}"))?,
            (None, Some(position), _) => position,
            (None, None, Some(name)) if names.is_named && position_in_name(name).is_none() => {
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
    wanted(context)?.into_iter().map(column).collect()
}

pub(super) fn label_kind(schema: Option<&Schema>) -> ColumnKind {
    match schema {
        // Boolean labels are parsed as 0 and 1, so that every way of writing them matches the
        // model's classes.
        Some(model) if model.classes().is_some() && model.class_type() != LevelType::Boolean => {
            ColumnKind::Text
        }
        Some(_) => ColumnKind::Numbers,
        None => ColumnKind::Unknown,
    }
}

/// The label roles to fill, each with the column that the options name for it, if any.
fn wanted(context: ReadContext<'_>) -> Result<Vec<(Role, Option<&str>)>> {
    let given: Vec<_> = context.labels().collect();
    let mut roles: Vec<Role> = given.iter().map(|&(role, _)| role).collect();
    if roles.is_empty() {
        roles.extend(trained_labels(context.schema).map(|(role, _)| role));
    }
    let forms: [&[Role]; 3] =
        [&[Role::Label], &[Role::Time, Role::Event], &[Role::Lower, Role::Upper]];
    let Some(form) = forms.into_iter().find(|form| roles.iter().all(|role| form.contains(role)))
    else {
        let problem = "give only one of --label, --time with --event, and --lower with --upper";
        return Err(Error::param(roles[0].flag(), problem));
    };
    if !context.options.labels.event_value.is_empty() && !form.contains(&Role::Event) {
        return Err(Error::param("--event-value", "it needs --time and --event"));
    }
    let name = |role| given.iter().find(|&&(other, _)| other == role).map(|&(_, name)| name);
    Ok(form.iter().map(|&role| (role, name(role))).collect())
}

/// The label or survival columns that a model was trained on.
pub(super) fn trained_labels(schema: Option<&Schema>) -> impl Iterator<Item = (Role, &str)> {
    let survival = schema.and_then(Schema::survival_columns).map(|columns| {
        let is_event = matches!(columns, SurvivalColumns::Event { .. });
        let roles = if is_event { [Role::Time, Role::Event] } else { [Role::Lower, Role::Upper] };
        roles.into_iter().zip(columns.names())
    });
    let label = schema.and_then(Schema::label_name).map(|name| (Role::Label, name));
    label.into_iter().chain(survival.into_iter().flatten())
}
