//! Finds a table's columns by the names or positions that a user or a model gives.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::hash::Hash;

use hedgerow_core::{Error, Result};
use hedgerow_support::closest_name;
use rustc_hash::FxHashMap;

use crate::batch::{Header, Usage};
use crate::cell::{folded, is_same_name, quoted};
use crate::infer::column::{ColumnPlan, Role, position_in_name, positional_name};
use crate::infer::context::ReadContext;
use crate::parse::ColumnKind;

/// An index of a header's column names.
pub(super) struct Names<'a> {
    pub(super) header: &'a Header,
    pub(super) is_named: bool,
    context: ReadContext<'a>,
    exact: OnceCell<Positions<&'a str>>,
    in_any_case: OnceCell<Positions<String>>,
}

/// Each name's position, or `None` if several columns have that name.
type Positions<Name> = FxHashMap<Name, Option<usize>>;

fn positions<Name: Eq + Hash>(names: impl Iterator<Item = Name>) -> Positions<Name> {
    let mut positions = Positions::default();
    for (position, name) in names.enumerate() {
        positions.entry(name).and_modify(|one| *one = None).or_insert(Some(position));
    }
    positions
}

impl<'a> Names<'a> {
    pub(super) fn of(header: &'a Header, context: ReadContext<'a>) -> Self {
        let is_named = header.is_named && !context.options.is_numbers_only;
        Self { header, is_named, context, exact: OnceCell::new(), in_any_case: OnceCell::new() }
    }

    pub(super) fn n_columns(&self) -> usize {
        self.header.fields.len()
    }

    pub(super) fn name(&self, position: usize) -> Cow<'a, str> {
        match self.is_named {
            true => self.header.fields[position].name.as_str().into(),
            false => positional_name(position, self.n_columns()).into(),
        }
    }

    /// Whether a column holds the row numbers that pandas or R adds to a file.
    pub(super) fn is_row_numbers(&self, position: usize) -> bool {
        let field = &self.header.fields[position];
        match self.is_named {
            true => field.name.is_empty() || field.name == "__index_level_0__",
            false => field.usage == Usage::Index,
        }
    }

    pub(super) fn column(&self, position: usize, role: Role, kind: ColumnKind) -> ColumnPlan {
        ColumnPlan::new(self.name(position).into_owned(), Some(position), role, kind)
    }

    /// The position of the column called `name`. An exact match wins over one that ignores case and
    /// spacing.
    pub(super) fn by_name(&self, name: &str) -> Result<Option<usize>> {
        if !self.is_named {
            return Ok(position_in_name(name)
                .filter(|&position| position < self.n_columns() && self.name(position) == name));
        }
        let all = || self.header.fields.iter().map(|field| field.name.as_str());
        let in_any_case = || {
            let index = self
                .in_any_case
                .get_or_init(|| positions(all().map(|candidate| folded(candidate).collect())));
            index.get(&folded(name).collect::<String>())
        };
        let position = self.exact.get_or_init(|| positions(all())).get(name).or_else(in_any_case);
        let twice = || Error::data(format!("two columns are named {}; rename one", quoted(name)));
        position.map(|position| position.ok_or_else(twice)).transpose()
    }

    /// The position of the column that `given` names, by name or else by position.
    pub(super) fn find(&self, given: &str) -> Result<Option<usize>> {
        let by_position = || given.parse().ok().filter(|&position| position < self.n_columns());
        Ok(self.by_name(given)?.or_else(by_position))
    }

    pub(super) fn require(&self, given: &str, wanted_for: &str) -> Result<usize> {
        self.find(given)?.ok_or_else(|| self.lacks(given, wanted_for))
    }

    /// Marks every column that `given` names in `is_taken`, and returns whether there was any.
    pub(super) fn take(&self, given: &str, is_taken: &mut [bool]) -> bool {
        match self.find(given) {
            Ok(None) => return false,
            Ok(Some(position)) => is_taken[position] = true,
            Err(_) => {
                let fields = is_taken.iter_mut().zip(&self.header.fields);
                fields.for_each(|(is_taken, field)| *is_taken |= is_same_name(&field.name, given));
            }
        }
        true
    }

    /// The error for a column that is not found, with the closest name or a list of the columns.
    pub(super) fn lacks(&self, name: &str, wanted_for: &str) -> Error {
        const MAX_NAME_LEN: usize = 200;
        let is_feature = |candidate: &str| {
            self.context.source_hints().names.iter().any(|feature| feature == candidate)
        };
        let names = self.header.fields.iter().map(|field| field.name.as_str());
        let mut names: Vec<&str> =
            names.filter(|candidate| self.is_named && candidate.len() < MAX_NAME_LEN).collect();
        // Do not suggest another of the model's features as the intended name.
        let closest = std::iter::from_fn(|| {
            let closest = closest_name(name, names.iter().copied())?;
            names.retain(|&candidate| candidate != closest);
            Some(closest)
        });
        let advice = match closest.take(3).find(|candidate| !is_feature(candidate)) {
            Some(closest) => format!("the closest is {}", quoted(closest)),
            None => self.list(),
        };
        let name = quoted(name);
        self.context.source_hints().mismatch(match self.header.unit {
            "record" if self.is_named => {
                format!(
                    "no record has {name} {wanted_for}; give it null if it is missing; {advice}"
                )
            }
            _ => format!("there is no column {name} {wanted_for}; {advice}"),
        })
    }

    pub(super) fn list(&self) -> String {
        const SHOWN: usize = 12;
        match self.n_columns() {
            0 => "there are no columns".to_owned(),
            n_columns if !self.is_named => {
                format!("with no header, the columns are 0 to {}", n_columns - 1)
            }
            n_columns => {
                let names: Vec<_> = self
                    .header
                    .fields
                    .iter()
                    .take(SHOWN)
                    .map(|candidate| quoted(&candidate.name))
                    .collect();
                let more = if n_columns > SHOWN { " and more" } else { "" };
                format!("the columns are {}{more}", names.join(", "))
            }
        }
    }
}
