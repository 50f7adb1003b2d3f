//! What a dataset's columns are called and what their values stand for.

mod check;
mod classes;
mod date_parts;
mod indexed;
mod levels;
mod lookup;
mod missing;
mod origins;
mod reading;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use date_parts::{DateField, DatePart};
pub use levels::LevelType;
pub(crate) use levels::{Levels, NumberCodes, folded, number};
pub use reading::{DateOrder, DecimalMark, Reading, SurvivalColumns, Unit};

use indexed::Indexed;
use levels::LevelIndex;

/// The names and kinds of a dataset's features, and of its label. A model keeps the schema that
/// it was trained with, and matches other data to it by name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schema {
    pub(crate) n_features: usize,
    pub(crate) names: Option<Arc<Vec<String>>>,
    pub(crate) categorical: Indexed<BTreeMap<usize, Categories>, BTreeMap<usize, LevelIndex>>,
    pub(crate) label_name: Option<String>,
    pub(crate) classes: Indexed<Option<Vec<String>>, LevelIndex>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    absent_is_zero: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) survival_columns: Option<SurvivalColumns>,
    /// Keyed by column name, since the label and weight columns have readings too.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) readings: BTreeMap<String, Reading>,
    /// Has an entry only for the features whose categories are not text.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) level_types: BTreeMap<usize, LevelType>,
    /// The features whose named categories were declared to be listed from lowest to highest.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) ordered: BTreeSet<usize>,
    #[serde(default, skip_serializing_if = "LevelType::is_text")]
    pub(crate) class_type: LevelType,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) missing: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) offset_columns: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) left_out: BTreeMap<usize, String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_one_based: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) zero_is_absent: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) positive_class: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_format_1: bool,
    /// Has an entry only for the features whose origin is not 0.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) origins: BTreeMap<usize, i64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) date_parts: Vec<DatePart>,
}

/// What the values of a categorical feature are. In the data, each is a whole number from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Categories {
    /// Bare codes, which must mean the same in every dataset.
    Codes,
    /// Positions in this list of names. Another dataset may list them in another order.
    Named(Vec<String>),
}

impl Schema {
    /// A schema of unnamed numeric features. This and the `with_…` methods are for readers of model
    /// files; nothing is checked until the schema becomes part of a model.
    pub fn numeric(n_features: usize) -> Self {
        Self {
            n_features,
            names: None,
            categorical: BTreeMap::new().into(),
            label_name: None,
            classes: None.into(),
            absent_is_zero: false,
            survival_columns: None,
            readings: BTreeMap::new(),
            level_types: BTreeMap::new(),
            ordered: BTreeSet::new(),
            class_type: LevelType::Text,
            missing: Vec::new(),
            offset_columns: Vec::new(),
            left_out: BTreeMap::new(),
            is_one_based: false,
            zero_is_absent: false,
            positive_class: None,
            is_format_1: false,
            origins: BTreeMap::new(),
            date_parts: Vec::new(),
        }
    }

    /// Sets or removes the feature names.
    #[must_use]
    pub fn with_feature_names(self, names: Option<Vec<String>>) -> Self {
        Self { names: names.map(Arc::new), ..self }
    }

    /// Shares the feature names of `other`, without copying them.
    #[must_use]
    pub fn with_feature_names_of(self, other: &Self) -> Self {
        Self { names: other.names.clone(), ..self }
    }

    /// Replaces the set of categorical features. One whose categories change is no longer
    /// [ordered](Self::ordered).
    #[must_use]
    pub fn with_categorical(mut self, categorical: BTreeMap<usize, Categories>) -> Self {
        self.ordered.retain(|idx| self.categorical.get(idx) == categorical.get(idx));
        Self { categorical: categorical.into(), ..self }
    }

    /// Sets the features that are [ordered](Self::ordered).
    #[must_use]
    pub fn with_ordered(self, ordered: BTreeSet<usize>) -> Self {
        Self { ordered, ..self }
    }

    /// Sets the label's name and its classes.
    #[must_use]
    pub fn with_label(self, label_name: Option<String>, classes: Option<Vec<String>>) -> Self {
        Self { label_name, classes: classes.into(), ..self }
    }

    /// Sets [`absent_is_zero`](Self::absent_is_zero).
    #[must_use]
    pub fn with_absent_as_zero(self, absent_is_zero: bool) -> Self {
        Self { absent_is_zero, ..self }
    }

    /// Sets or removes the columns that survival times came from.
    #[must_use]
    pub fn with_survival_columns(self, survival_columns: Option<SurvivalColumns>) -> Self {
        Self { survival_columns, ..self }
    }

    /// Replaces the [`readings`](Self::readings).
    #[must_use]
    pub fn with_readings(self, readings: BTreeMap<String, Reading>) -> Self {
        Self { readings, ..self }
    }

    /// Sets the types of features' categories. A feature that is not listed has text categories.
    #[must_use]
    pub fn with_level_types(mut self, mut level_types: BTreeMap<usize, LevelType>) -> Self {
        level_types.retain(|_, level_type| !level_type.is_text());
        self.categorical.drop_index();
        Self { level_types, ..self }
    }

    /// Sets the type of the classes.
    #[must_use]
    pub fn with_class_type(mut self, class_type: LevelType) -> Self {
        self.classes.drop_index();
        Self { class_type, ..self }
    }

    /// Sets the [missing-value markers](Self::missing).
    #[must_use]
    pub fn with_missing(self, missing: Vec<String>) -> Self {
        Self { missing, ..self }
    }

    /// Sets the [offset columns](Self::offset_columns).
    #[must_use]
    pub fn with_offset_columns(self, offset_columns: Vec<String>) -> Self {
        Self { offset_columns, ..self }
    }

    /// Sets the columns that were [left out](Self::left_out).
    #[must_use]
    pub fn with_left_out(self, left_out: BTreeMap<usize, String>) -> Self {
        Self { left_out, ..self }
    }

    /// Sets [`is_format_1`](Self::is_format_1).
    #[must_use]
    pub fn with_format_1(self, is_format_1: bool) -> Self {
        Self { is_format_1, ..self }
    }

    /// Sets [`is_one_based`](Self::is_one_based).
    #[must_use]
    pub fn with_one_based(self, is_one_based: bool) -> Self {
        Self { is_one_based, ..self }
    }

    /// Sets [`zero_is_absent`](Self::zero_is_absent).
    #[must_use]
    pub fn with_zero_as_absent(self, zero_is_absent: bool) -> Self {
        Self { zero_is_absent, ..self }
    }

    /// Sets the [positive class](Self::named_positive_class) that the user named.
    #[must_use]
    pub fn with_positive_class(self, positive_class: Option<String>) -> Self {
        Self { positive_class, ..self }
    }

    /// The schema of `features` alone, in that order. In a schema with no names, an index past the
    /// end gives a numeric feature.
    pub fn select(&self, features: &[usize]) -> Self {
        let positions = || features.iter().copied().enumerate();
        let categories = |(own_idx, idx)| Some((own_idx, self.categories(idx)?.clone()));
        let level_type = |(own_idx, idx)| Some((own_idx, *self.level_types.get(&idx)?));
        let ordered = |(own_idx, idx)| self.ordered.contains(&idx).then_some(own_idx);
        let names = |all: &[String]| features.iter().filter_map(|&i| all.get(i).cloned()).collect();
        Self { n_features: features.len(), ..self.clone() }
            .with_feature_names(self.feature_names().map(names))
            .with_categorical(positions().filter_map(categories).collect())
            .with_level_types(positions().filter_map(level_type).collect())
            .with_ordered(positions().filter_map(ordered).collect())
            .with_origins(positions().map(|(own_idx, idx)| (own_idx, self.origin(idx))).collect())
            .with_left_out(BTreeMap::new())
            .with_one_based(false)
            .with_date_parts(Vec::new())
    }

    /// The type of a feature's categories.
    pub fn level_type(&self, feature_idx: usize) -> LevelType {
        self.level_types.get(&feature_idx).copied().unwrap_or_default()
    }

    /// The features whose named categories were declared to be listed from lowest to highest.
    pub fn ordered(&self) -> &BTreeSet<usize> {
        &self.ordered
    }

    /// The type of the classes.
    pub fn class_type(&self) -> LevelType {
        self.class_type
    }

    /// The strings and numbers that the user named as markers of a missing value, in any column.
    pub fn missing(&self) -> &[String] {
        &self.missing
    }

    /// The names of the columns that base margins came from, one for each output.
    pub fn offset_columns(&self) -> &[String] {
        &self.offset_columns
    }

    /// The columns that were left out as identifiers: each one's name, by the position that it
    /// would have had among the features.
    pub fn left_out(&self) -> &BTreeMap<usize, String> {
        &self.left_out
    }

    /// Whether the features came from LIBSVM indices that start at 1, so that feature 0 is empty and
    /// a dense row may leave it out.
    pub fn is_one_based(&self) -> bool {
        self.is_one_based
    }

    /// Whether a model reads a 0 in a dense row as absent, since it was trained on sparse rows that
    /// stored none.
    pub fn zero_is_absent(&self) -> bool {
        self.zero_is_absent
    }

    /// The class that the user named as the positive one. A model has it as the second of its two.
    pub fn named_positive_class(&self) -> Option<&str> {
        self.positive_class.as_deref()
    }

    /// Whether the schema comes from a model or a checkpoint of format 1, whose levels have no
    /// types.
    pub fn is_format_1(&self) -> bool {
        self.is_format_1
    }

    /// Records that the schema was read from a file of [format 1](Self::is_format_1).
    pub fn mark_format_1(&mut self) {
        self.is_format_1 = true;
    }

    /// Whether the features came from a file with no header, and so are named by their positions in
    /// it, as `#2 of 8`.
    pub fn is_positional(&self) -> bool {
        // Compare bytes for speed, since the server calls this for every request.
        let is_position = |name: &String| {
            let [b'#', rest @ ..] = name.as_bytes() else { return false };
            let n_digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            n_digits > 0 && rest[n_digits..].starts_with(b" of ")
        };
        self.feature_names().is_some_and(|names| names.iter().all(is_position))
    }

    /// Whether a model reads a value that a sparse row leaves out as zero, and not as missing.
    pub fn absent_is_zero(&self) -> bool {
        self.absent_is_zero
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.n_features
    }

    /// The features' names, if they have any.
    pub fn feature_names(&self) -> Option<&[String]> {
        self.names.as_deref().map(Vec::as_slice)
    }

    /// A feature's categories, or `None` if it is numeric.
    pub fn categories(&self, feature_idx: usize) -> Option<&Categories> {
        self.categorical.get(&feature_idx)
    }

    /// Each categorical feature's position and categories, in order.
    pub fn categorical_features(&self) -> impl Iterator<Item = (usize, &Categories)> {
        self.categorical.iter().map(|(&feature_idx, categories)| (feature_idx, categories))
    }

    /// The name of the label column, if it had one.
    pub fn label_name(&self) -> Option<&str> {
        self.label_name.as_deref()
    }

    /// The columns that survival times came from, if they came from a table.
    pub fn survival_columns(&self) -> Option<&SurvivalColumns> {
        self.survival_columns.as_ref()
    }

    /// How a table's columns were read, by name. Those that were read as written are left out.
    pub fn readings(&self) -> &BTreeMap<String, Reading> {
        &self.readings
    }

    /// The class that each label value stands for, if the labels were classes.
    pub fn classes(&self) -> Option<&[String]> {
        self.classes.as_deref()
    }

    /// A feature as messages name it: `column "age"`, or `column 3`.
    pub fn describe_feature(&self, feature_idx: usize) -> String {
        match self.names.as_ref().and_then(|names| names.get(feature_idx)) {
            Some(name) => format!("column {name:?}"),
            None => format!("column {feature_idx}"),
        }
    }
}
