//! Looks up levels, classes and columns in a schema, and warns of columns that data lacks.

use std::sync::Arc;

use super::levels::{self, LevelIndex, LevelType, Levels};
use super::{Categories, Schema};
use crate::Warnings;

impl Schema {
    /// The code of the category of a feature that `text` stands for: the exact match, or else the
    /// only one that differs in nothing but Unicode form, case, spacing or a number's spelling.
    ///
    /// The first call builds an index, which the schema's clones share.
    pub fn find_level(&self, feature_idx: usize, text: &str) -> Option<usize> {
        self.levels(feature_idx)?.find(text)
    }

    /// As [`find_level`](Self::find_level), for the exact match alone.
    pub fn find_exact_level(&self, feature_idx: usize, text: &str) -> Option<usize> {
        self.levels(feature_idx)?.find_exact(text)
    }

    /// The code of the only category of a feature whose name parses as `number`, as `01234` does as
    /// 1234.
    pub fn find_level_by_number(&self, feature_idx: usize, number: f64) -> Option<usize> {
        let levels = self.levels(feature_idx)?;
        levels
            .by_number()
            .code(number as f32)
            .filter(|&code| levels::number(&levels.names[code]) == Some(number))
    }

    /// As [`find_level`](Self::find_level), among the classes.
    pub fn find_class(&self, text: &str) -> Option<usize> {
        self.class_levels()?.find(text)
    }

    /// Whether a higher value of a feature stands for something higher: the feature is numeric or
    /// [ordered](Self::ordered), or its categories are numbers or booleans in ascending order.
    pub fn has_order(&self, feature_idx: usize) -> bool {
        let Some(Levels { names, level_type, .. }) = self.levels(feature_idx) else {
            return self.categories(feature_idx).is_none();
        };
        self.ordered.contains(&feature_idx)
            || (!level_type.is_text() && names.iter().map(|name| levels::number(name)).is_sorted())
    }

    /// The features' names, with the columns that were [left out](Self::left_out) in their places.
    /// The positions in constraints count these.
    pub fn counted_names(&self) -> Option<Vec<&str>> {
        let mut features = self.feature_names()?.iter();
        let name = |position| self.left_out.get(&position).or_else(|| features.next());
        Some((0..self.n_original_columns()).filter_map(name).map(String::as_str).collect())
    }

    /// The number of features and left-out columns.
    pub(crate) fn n_original_columns(&self) -> usize {
        self.n_features + self.left_out.len()
    }

    /// The feature index at a `position` that counts the left-out columns, or `None` for a left-out
    /// column.
    pub(crate) fn feature_at(&self, position: usize) -> Option<usize> {
        let is_kept = !self.left_out.contains_key(&position);
        is_kept.then(|| position - self.left_out.range(..position).count())
    }

    /// Drops the items of the left-out columns from `items`, which has one item per original
    /// column.
    pub(crate) fn without_left_out<T>(&self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let kept = (0..).zip(items).filter(|(position, _)| !self.left_out.contains_key(position));
        kept.map(|(_, item)| item).collect()
    }

    /// Gives the features these names, or none. Names for the left-out columns may be among them.
    pub(crate) fn rename(&mut self, mut names: Option<Vec<String>>) {
        if let Some(all) = names.take_if(|all| all.len() == self.n_original_columns()) {
            for (position, name) in &mut self.left_out {
                name.clone_from(&all[*position]);
            }
            names = Some(self.without_left_out(all));
        }
        self.names = names.map(Arc::new);
    }

    /// Whether the two schemas number their columns, categories and classes in the same way, and
    /// have the same origins.
    pub fn has_codes_of(&self, other: &Self) -> bool {
        (self.n_features, &self.names) == (other.n_features, &other.names)
            && self.categorical == other.categorical
            && self.origins == other.origins
            && self.absent_is_zero == other.absent_is_zero
            && self.classes().zip(other.classes()).is_none_or(|(own, theirs)| own == theirs)
    }

    pub(crate) fn levels(&self, feature_idx: usize) -> Option<Levels<'_>> {
        let Categories::Named(names) = self.categories(feature_idx)? else { return None };
        let indices = (self.categorical)
            .index(|all| all.keys().map(|&idx| (idx, LevelIndex::default())).collect());
        let (level_type, index) = (self.level_type(feature_idx), indices.get(&feature_idx)?);
        Some(Levels { names, level_type, index })
    }

    pub(crate) fn class_levels(&self) -> Option<Levels<'_>> {
        let index = self.classes.index(|_| LevelIndex::default());
        Some(Levels { names: self.classes()?, level_type: self.class_type, index })
    }

    pub(crate) fn set_level_type(&mut self, feature_idx: usize, new: LevelType) {
        self.categorical.drop_index();
        match new.is_text() {
            true => self.level_types.remove(&feature_idx),
            false => self.level_types.insert(feature_idx, new),
        };
    }

    /// Whether the features could have come from LIBSVM rows, being unnamed and numeric.
    pub(crate) fn could_be_one_based(&self) -> bool {
        self.n_features > 1 && self.names.is_none() && self.categorical.is_empty()
    }

    /// Whether a model accepts dense, unnamed rows of `n_values` values: all its features, or all
    /// but the first if it is [one-based](Self::is_one_based).
    pub(crate) fn takes_width(&self, n_values: usize) -> bool {
        let lacks_first = self.is_one_based && n_values > 0 && n_values + 1 == self.n_features;
        n_values == self.n_features || lacks_first
    }

    /// Warns that a [one-based](Self::is_one_based) model takes rows that are one value short to
    /// lack feature 0. An imported model's file does not say how it was trained, so the guess may
    /// be wrong.
    pub fn warn_of_short_rows(&self, warnings: &Warnings) {
        warnings.warn(format!(
            "the rows lack one of the model's {} features, which is taken to be the first, since \
             the model never uses that, as one trained on LIBSVM indices from 1 does not",
            self.n_features
        ));
    }

    /// Warns that the offset is taken as 0, if the model was trained with an offset column.
    pub(crate) fn warn_of_no_offset(&self, warnings: &Warnings) {
        if let Some(name) = self.offset_columns.first() {
            warnings.warn(format!(
                "the model was trained with the offset column {name:?}, which the data lacks; the \
                 offset is taken as 0"
            ));
        }
    }
}
