//! Chooses which of a file's columns to read, and what each is for.
//!
//! A column of a file with no header is named after its place, as `#2 of 8`. A model trained on
//! such a file thereby remembers which columns of a file of that width are its features.

mod features;
mod labels;
mod names;

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use hedgerow_core::data::Schema;
use hedgerow_core::{Error, Result, closest_name};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::cell::quoted;
use crate::piece::Kind;
use crate::reader::Request;
use names::folded;
pub(crate) use names::is_same_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    Feature,
    Label,
    Time,
    Event,
    Lower,
    Upper,
    Weight,
    Group,
    BaseMargin,
}

impl Role {
    /// The flag that gives a column this role.
    fn flag(self) -> &'static str {
        match self {
            Self::Feature => "a feature",
            Self::Label => "--label",
            Self::Time => "--time",
            Self::Event => "--event",
            Self::Lower => "--lower",
            Self::Upper => "--upper",
            Self::Weight => "--weight",
            Self::Group => "--group",
            Self::BaseMargin => "--base-margin",
        }
    }
}

/// A column to read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Column<'a> {
    /// Its position in the file.
    pub(crate) position: usize,
    pub(crate) name: String,
    pub(crate) role: Role,
    pub(crate) kind: Kind,
    /// The categories or classes that the model has for it, and then any others, once all rows
    /// have been seen.
    pub(crate) known: Cow<'a, [String]>,
}

impl Column<'_> {
    /// How to name it on a command line.
    pub(crate) fn argument(&self) -> String {
        match place(&self.name) {
            Some(position) => position.to_string(),
            None => quoted(&self.name),
        }
    }
}

impl fmt::Display for Column<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "column {}", self.argument())
    }
}

/// Whether a model was trained on a file with no header.
pub(crate) fn is_positional(schema: &Schema) -> bool {
    schema.feature_names().is_some_and(|names| names.iter().all(|name| place(name).is_some()))
}

fn place(name: &str) -> Option<usize> {
    name.strip_prefix('#')?.split_once(" of ")?.0.parse().ok()
}

/// The columns of one file.
pub(crate) struct Heading {
    names: Vec<String>,
    has_header: bool,
    /// Each name's position, or nothing if several columns have that name.
    positions: Positions,
    /// The same, whatever their case.
    folded_positions: OnceLock<Positions>,
    /// Nothing, unless the file is delimited text.
    pub(crate) delimiter: Option<u8>,
}

type Positions = FxHashMap<String, Option<usize>>;

fn positions(names: impl Iterator<Item = String>) -> Positions {
    let mut positions = Positions::default();
    for (position, name) in names.enumerate() {
        positions.entry(name).and_modify(|one| *one = None).or_insert(Some(position));
    }
    positions
}

impl Heading {
    pub(crate) fn named(names: Vec<String>) -> Self {
        let (positions, folded_positions) = (positions(names.iter().cloned()), OnceLock::new());
        Self { names, has_header: true, positions, folded_positions, delimiter: None }
    }

    pub(crate) fn delimited_by(self, delimiter: u8) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    pub(crate) fn unnamed(n_columns: usize) -> Self {
        let names = (0..n_columns).map(|position| format!("#{position} of {n_columns}"));
        Self { has_header: false, ..Self::named(names.collect()) }
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    pub(crate) fn n_columns(&self) -> usize {
        self.names.len()
    }

    /// The number of columns up to the last that has a name.
    pub(crate) fn n_to_last_name(&self) -> usize {
        self.names.iter().rposition(|name| !name.is_empty()).map_or(0, |position| position + 1)
    }

    /// The columns that `request` needs: the features first, in the model's order if there is one.
    pub(crate) fn choose<'a>(&self, request: Request<'a>) -> Result<Vec<Column<'a>>> {
        if self.delimiter.is_none() {
            request
                .options
                .cells
                .warn_if_given(request.schema.is_some(), &request.options.warnings);
        }
        let targets = self.targets(request)?;
        let mut is_taken = vec![false; self.n_columns()];
        for column in &targets {
            if std::mem::replace(&mut is_taken[column.position], true) {
                return Err(two_roles(column));
            }
        }
        let mut columns = match request.schema {
            Some(schema) => self.model_features(schema, is_taken.clone(), request)?,
            None => self.new_features(is_taken.clone(), request)?,
        };
        if let Some(feature) = columns.iter().find(|column| is_taken[column.position]) {
            return Err(two_roles(feature));
        }
        columns.extend(targets);
        if request.schema.is_none() {
            for given in &request.options.categorical {
                let position = self.require(given, "for --categorical")?;
                let may_be_text =
                    |c: &&mut Column| c.position == position && c.kind == Kind::Unknown;
                columns.iter_mut().filter(may_be_text).for_each(|column| column.kind = Kind::Text);
            }
        }
        Ok(columns)
    }

    fn targets<'a>(&self, request: Request<'a>) -> Result<Vec<Column<'a>>> {
        let options = request.options;
        let mut columns = if request.needs_labels() { self.labels(request)? } else { Vec::new() };
        if let Some(given) = &options.weight {
            if request.is_validation() && self.find(given)?.is_none() {
                let problem = "so its rows count equally";
                options.warnings.warn(format!("a validation set has no {given:?}, {problem}"));
            } else {
                let position = self.require(given, "for --weight")?;
                columns.push(self.column(position, Role::Weight, Kind::Numbers));
            }
        }
        if let Some(given) = &options.group {
            // As text, since an id may be too large for a float to tell it from the next.
            columns.push(self.column(self.require(given, "for --group")?, Role::Group, Kind::Text));
        }
        for given in &options.base_margins {
            let position = self.require(given, "for --base-margin")?;
            columns.push(self.column(position, Role::BaseMargin, Kind::Numbers));
        }
        Ok(columns)
    }

    /// Marks every column that `given` stands for, and says whether there is one.
    fn take(&self, given: &str, is_taken: &mut [bool]) -> bool {
        match self.find(given) {
            Ok(None) => return false,
            Ok(Some(position)) => is_taken[position] = true,
            Err(_) => is_taken
                .iter_mut()
                .zip(&self.names)
                .for_each(|(x, name)| *x |= is_same_name(name, given)),
        }
        true
    }

    pub(crate) fn column<'a>(&self, position: usize, role: Role, kind: Kind) -> Column<'a> {
        Column { position, name: self.names[position].clone(), role, kind, known: Cow::default() }
    }

    /// The column of exactly this name, or else of this name in another case.
    pub(crate) fn by_name(&self, name: &str) -> Result<Option<usize>> {
        let twice = || Error::data(format!("two columns are named {}; rename one", quoted(name)));
        let in_any_case = || {
            let all = || positions(self.names.iter().map(|name| folded(name).collect()));
            self.folded_positions.get_or_init(all).get(&folded(name).collect::<String>())
        };
        let position = self.positions.get(name).or_else(in_any_case);
        position.map(|position| position.ok_or_else(twice)).transpose()
    }

    fn find(&self, given: &str) -> Result<Option<usize>> {
        let by_position = || given.parse().ok().filter(|&position| position < self.n_columns());
        Ok(self.by_name(given)?.or_else(by_position))
    }

    fn require(&self, given: &str, wanted_for: &str) -> Result<usize> {
        self.find(given)?.ok_or_else(|| self.lacks(given, wanted_for))
    }

    fn lacks(&self, name: &str, wanted_for: &str) -> Error {
        const MAX_NAME_LEN: usize = 200;
        let names = self.names.iter().map(String::as_str).filter(|name| name.len() < MAX_NAME_LEN);
        let advice = match closest_name(name, names).filter(|_| self.has_header) {
            Some(closest) => format!("the closest is {}", quoted(closest)),
            None => self.list(),
        };
        Error::data(format!("there is no column {} {wanted_for}; {advice}", quoted(name)))
    }

    fn list(&self) -> String {
        const SHOWN: usize = 12;
        if !self.has_header {
            return format!("with no header, the columns are 0 to {}", self.n_columns() - 1);
        }
        let names: Vec<String> = self.names.iter().take(SHOWN).map(quoted).collect();
        let more = if self.n_columns() > SHOWN { " and more" } else { "" };
        format!("the columns are {}{more}", names.join(", "))
    }
}

fn two_roles(column: &Column<'_>) -> Error {
    let roles = "a feature, the label, a time, an event, a weight, a group and a margin";
    Error::data(format!("{column} can be only one of {roles}"))
}

/// How to read the labels for a model, and the classes that it knows.
pub(crate) fn label_kind(schema: Option<&Schema>) -> (Kind, &[String]) {
    match schema.map(Schema::classes) {
        Some(Some(classes)) => (Kind::Text, classes),
        Some(None) => (Kind::Numbers, &[]),
        None => (Kind::Unknown, &[]),
    }
}
