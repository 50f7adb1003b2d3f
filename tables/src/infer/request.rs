//! One call of a reader: its options, and the model that it reads for, if any.

use hedgerow_core::Warnings;
use hedgerow_core::data::{Schema, SurvivalColumns};

use super::column::{Column, Role};
use crate::cell::without_zero_fraction;
use crate::options::{Purpose, ReadOptions};
use crate::sources::{HasHeader, Hints};

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) options: &'a ReadOptions,
    pub(crate) warnings: &'a Warnings,
    pub(crate) origin: Origin,
    /// There are both or neither.
    pub(crate) schema: Option<&'a Schema>,
    pub(crate) purpose: Option<Purpose>,
}

/// Where the rows come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Files,
    Frames,
    /// The body of a request to a server.
    Body,
}

impl<'a> Request<'a> {
    pub(crate) fn is_prediction(self) -> bool {
        self.purpose == Some(Purpose::Prediction)
    }

    /// A frame's labels mostly come apart from it.
    pub(crate) fn needs_labels(self) -> bool {
        let may_lack = self.origin == Origin::Frames || self.options.is_unlabelled;
        !self.is_prediction() && (!may_lack || self.labels().next().is_some())
    }

    /// The columns that were named to learn from.
    pub(super) fn labels(self) -> impl Iterator<Item = (Role, &'a str)> {
        let own = &self.options.labels;
        let roles = [Role::Label, Role::Time, Role::Event, Role::Lower, Role::Upper];
        let names = [&own.label, &own.time, &own.event, &own.lower, &own.upper];
        let given = roles.into_iter().zip(names).filter(move |_| self.origin != Origin::Body);
        given.filter_map(|(role, name)| Some((role, name.as_deref()?)))
    }

    /// The values that mean an event: the reader's, or else the model's.
    pub(crate) fn event_values(self) -> &'a [String] {
        match (self.schema.and_then(Schema::survival_columns), &self.options.labels.event_value[..])
        {
            (Some(SurvivalColumns::Event { event_values, .. }), []) => event_values,
            (_, given) => given,
        }
    }

    pub(crate) fn is_event(self, word: &str) -> bool {
        let is_it = |own: &String| {
            without_zero_fraction(own.as_bytes()).eq_ignore_ascii_case(word.as_bytes())
        };
        self.event_values().iter().any(is_it)
    }

    /// Whether the reader or its model takes what a sparse row leaves out for zero.
    pub(crate) fn absent_is_zero(self) -> bool {
        self.options.files.absent_as_zero || self.schema.is_some_and(Schema::absent_is_zero)
    }

    pub(crate) fn hints(self) -> Hints<'a> {
        let is_positional = self.schema.is_some_and(Schema::is_positional);
        let names = self.schema.filter(|_| !is_positional).and_then(Schema::feature_names);
        let has_header = match self.options.text.header {
            Some(true) => HasHeader::Yes,
            None if self.origin == Origin::Body && names.is_some() => HasHeader::IfNamed,
            None if self.origin != Origin::Body && !is_positional => HasHeader::Expected,
            _ => HasHeader::No,
        };
        Hints {
            options: self.options,
            warnings: self.warnings,
            names: names.unwrap_or_default(),
            has_header,
            needs_labels: self.needs_labels(),
            is_prediction: self.is_prediction(),
            is_request: self.origin == Origin::Body,
        }
    }

    /// Whether the user can take advice to pass a flag.
    pub(super) fn has_flags(self) -> bool {
        self.origin == Origin::Files && !self.options.is_numbers_only
    }

    /// What makes a column categorical, as the subject of a message's clause.
    pub(super) fn to_categorize(self, column: &Column) -> String {
        if self.has_flags() {
            column.with_flag("--categorical")
        } else {
            "a categorical type".to_owned()
        }
    }

    /// What leaves a column out, as the subject of a message's clause.
    pub(super) fn to_leave_out(self, column: &Column) -> String {
        if self.has_flags() { column.with_flag("--ignore") } else { "dropping it".to_owned() }
    }
}
