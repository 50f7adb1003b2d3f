//! What the columns of a dataset or a model mean, as Python sees them.
//!
//! Python counts columns as the user gave them, so identifiers that were left out keep their places.

use std::collections::BTreeMap;

use hedgerow::{Categories, LevelType};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

#[pyclass(frozen, module = "hedgerow._native")]
pub(crate) struct Schema(pub(crate) hedgerow::Schema);

#[pymethods]
impl Schema {
    #[getter]
    fn n_columns(&self) -> usize {
        self.0.n_features() + self.0.left_out().len()
    }

    #[getter]
    fn names(&self) -> Option<Vec<&str>> {
        self.0.counted_names()
    }

    #[getter]
    fn offset_columns(&self) -> &[String] {
        self.0.offset_columns()
    }

    /// The column of each feature, if any column was left out.
    #[getter]
    fn feature_columns(&self) -> Option<Vec<usize>> {
        (!self.0.left_out().is_empty()).then(|| feature_columns(&self.0).collect())
    }

    /// The columns that hold categories or identifiers.
    #[getter]
    fn categorical(&self) -> Vec<usize> {
        let columns = feature_columns(&self.0).enumerate();
        let kept = columns.filter_map(|(idx, column)| self.0.categories(idx).map(|_| column));
        kept.chain(self.0.left_out().keys().copied()).collect()
    }

    /// For each column whose categories have names, those that its codes stand for.
    #[getter]
    fn levels(&self) -> BTreeMap<usize, &[String]> {
        let levels = |(feature_idx, column)| match self.0.categories(feature_idx)? {
            Categories::Named(names) => Some((column, names.as_slice())),
            _ => None,
        };
        feature_columns(&self.0).enumerate().filter_map(levels).collect()
    }

    /// What has been subtracted from the values of each column that has an origin.
    #[getter]
    fn origins(&self) -> BTreeMap<usize, i64> {
        let columns =
            feature_columns(&self.0).enumerate().take_while(|_| !self.0.origins().is_empty());
        columns.filter_map(|(idx, column)| Some((column, *self.0.origins().get(&idx)?))).collect()
    }

    /// The class that each code stands for, in the type that it had.
    #[getter]
    fn classes<'py>(&self, py: Python<'py>) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
        self.0.classes().map(|classes| typed(py, classes, self.0.class_type())).transpose()
    }

    /// As `levels`, in the types that they had.
    fn typed_levels<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<BTreeMap<usize, Vec<Bound<'py, PyAny>>>> {
        let levels = |(feature_idx, column)| match self.0.categories(feature_idx)? {
            Categories::Named(names) => {
                Some(typed(py, names, self.0.level_type(feature_idx)).map(|own| (column, own)))
            }
            _ => None,
        };
        feature_columns(&self.0).enumerate().filter_map(levels).collect()
    }

    /// Whether it has names that are more than positions, which those of a file with no header are.
    #[getter]
    fn has_names(&self) -> bool {
        self.0.feature_names().is_some() && !self.0.is_positional()
    }

    /// Whether the trees compare every column's numbers as they are, with NaN alone for a missing one.
    #[getter]
    fn is_plain(&self) -> bool {
        let schema = &self.0;
        schema.categorical_features().next().is_none()
            && schema.left_out().is_empty()
            && schema.origins().is_empty()
            && schema.date_parts().is_empty()
            && schema.missing_numbers().is_empty()
            && !schema.zero_is_absent()
    }

    /// Whether a frame that was read with this schema has the values that it would have if it were
    /// read for `model`. Their categories may differ, since those are matched by name.
    fn reads_as(&self, model: &Self) -> bool {
        let (own, model) = (&self.0, &model.0);
        let is_alike = |own_idx: usize, model_idx: usize| {
            own.categories(own_idx).is_some() == model.categories(model_idx).is_some()
                && own.origin(own_idx) == model.origin(model_idx)
                && reading(own, own_idx) == reading(model, model_idx)
        };
        let has_alike_features = match (own.feature_names(), model.feature_names()) {
            (Some(given), Some(needed)) => {
                let positions: BTreeMap<_, _> = given.iter().zip(0..).collect();
                let found = needed.iter().map(|name| positions.get(name));
                found.zip(0..).all(|(own_idx, idx)| own_idx.is_some_and(|&own| is_alike(own, idx)))
            }
            _ => {
                feature_columns(own).eq(feature_columns(model))
                    && (0..own.n_features()).all(|idx| is_alike(idx, idx))
            }
        };
        // A model of format 1 may have a category that spells a marker.
        let lost_levels = model.is_format_1() && !own.is_format_1() && !own.missing().is_empty();
        let has_markers = model.missing().iter().all(|marker| own.missing().contains(marker));
        has_alike_features && has_markers && !lost_levels
    }
}

fn typed<'py>(
    py: Python<'py>,
    texts: &[String],
    kind: LevelType,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let value = |text: &String| match kind {
        LevelType::Boolean => text.eq_ignore_ascii_case("true").into_bound_py_any(py),
        LevelType::Integer => py.get_type::<pyo3::types::PyInt>().call1((text,)),
        LevelType::Float => py.get_type::<pyo3::types::PyFloat>().call1((text,)),
        _ => text.into_bound_py_any(py),
    };
    texts.iter().map(value).collect()
}

fn reading(schema: &hedgerow::Schema, feature_idx: usize) -> Option<&hedgerow::Reading> {
    schema.readings().get(&schema.feature_names()?[feature_idx])
}

/// The column that each feature came from.
pub(crate) fn feature_columns(schema: &hedgerow::Schema) -> impl Iterator<Item = usize> {
    (0..).filter(|column| !schema.left_out().contains_key(column)).take(schema.n_features())
}

/// Classes as a schema keeps them, from Python's values, which are all of one type.
#[derive(FromPyObject)]
pub(crate) enum Classes {
    Text(Vec<String>),
    Boolean(Vec<bool>),
    Integer(Vec<i128>),
    Float(Vec<f64>),
}

impl Classes {
    pub(crate) fn to_text(&self) -> (Vec<String>, LevelType) {
        fn texts(values: &[impl ToString]) -> Vec<String> {
            values.iter().map(ToString::to_string).collect()
        }
        match self {
            Self::Text(values) => (values.clone(), LevelType::Text),
            Self::Boolean(values) => (texts(values), LevelType::Boolean),
            Self::Integer(values) => (texts(values), LevelType::Integer),
            Self::Float(values) => (texts(values), LevelType::Float),
        }
    }
}
