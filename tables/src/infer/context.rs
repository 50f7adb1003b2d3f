//! The context of one read: the reader's options, the kind of input, and the model, if any.

use hedgerow_core::Warnings;
use hedgerow_core::data::{Schema, SurvivalColumns};

use super::column::{ColumnPlan, Role};
use crate::cell::without_zero_fraction;
use crate::options::{Purpose, ReadOptions};
use crate::sources::{HasHeader, SourceHints};

#[derive(Clone, Copy)]
pub(crate) struct ReadContext<'a> {
    pub(crate) options: &'a ReadOptions,
    pub(crate) warnings: &'a Warnings,
    pub(crate) origin: Origin,
    /// `schema` and `purpose` are both set when reading for a model, and both `None` otherwise.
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

impl<'a> ReadContext<'a> {
    pub(crate) fn is_prediction(self) -> bool {
        self.purpose == Some(Purpose::Prediction)
    }

    /// Whether the table must have a label column. A data frame's labels usually come separately.
    pub(crate) fn needs_labels(self) -> bool {
        let may_lack = self.origin == Origin::Frames || self.options.is_unlabelled;
        !self.is_prediction() && (!may_lack || self.labels().next().is_some())
    }

    /// The label and survival columns that the options name, with their roles.
    pub(super) fn labels(self) -> impl Iterator<Item = (Role, &'a str)> {
        let options = &self.options.labels;
        let roles = [Role::Label, Role::Time, Role::Event, Role::Lower, Role::Upper];
        let names = [&options.label, &options.time, &options.event, &options.lower, &options.upper];
        let given = roles.into_iter().zip(names).filter(move |_| self.origin != Origin::Body);
        given.filter_map(|(role, name)| Some((role, name.as_deref()?)))
    }

    /// The values of the event column that mean an event happened: the reader's, or else the
    /// model's.
    pub(crate) fn event_values(self) -> &'a [String] {
        match (self.schema.and_then(Schema::survival_columns), &self.options.labels.event_value[..])
        {
            (Some(SurvivalColumns::Event { event_values, .. }), []) => event_values,
            (_, given) => given,
        }
    }

    pub(crate) fn is_event(self, string: &str) -> bool {
        let matches = |value: &String| {
            without_zero_fraction(value.as_bytes()).eq_ignore_ascii_case(string.as_bytes())
        };
        self.event_values().iter().any(matches)
    }

    /// Whether the reader or the model treats a sparse row's absent entries as zeros.
    pub(crate) fn absent_is_zero(self) -> bool {
        self.options.files.absent_as_zero || self.schema.is_some_and(Schema::absent_is_zero)
    }

    pub(crate) fn source_hints(self) -> SourceHints<'a> {
        let is_positional = self.schema.is_some_and(Schema::is_positional);
        let names = self.schema.filter(|_| !is_positional).and_then(Schema::feature_names);
        let has_header = match self.options.text.header {
            Some(true) => HasHeader::Yes,
            None if self.origin == Origin::Body && names.is_some() => HasHeader::IfNamed,
            None if self.origin != Origin::Body && !is_positional => HasHeader::Expected,
            _ => HasHeader::No,
        };
        SourceHints {
            options: self.options,
            warnings: self.warnings,
            names: names.unwrap_or_default(),
            has_header,
            needs_labels: self.needs_labels(),
            is_prediction: self.is_prediction(),
            is_request: self.origin == Origin::Body,
        }
    }

    /// Whether messages may advise the user to pass a command-line flag.
    pub(super) fn has_flags(self) -> bool {
        self.origin == Origin::Files && !self.options.is_numbers_only
    }

    /// The remedy that makes a column categorical, phrased as the subject of a clause.
    pub(super) fn to_categorize(self, column: &ColumnPlan) -> String {
        if self.has_flags() {
            column.with_flag("--categorical")
        } else {
            "a categorical type".to_owned()
        }
    }

    /// The remedy that leaves a column out, phrased as the subject of a clause.
    pub(super) fn to_leave_out(self, column: &ColumnPlan) -> String {
        if self.has_flags() { column.with_flag("--ignore") } else { "dropping it".to_owned() }
    }
}
