//! A class label in a response, with the value and type that it had in training.

use hedgerow::{LevelType, Model};
use serde::{Serialize, Serializer};

#[derive(Clone, Copy)]
pub(crate) enum Class<'a> {
    Integer(i128),
    Float(f64),
    Boolean(bool),
    /// A string label. Its code is for formats that hold only numbers.
    Text {
        name: &'a str,
        code: usize,
    },
}

impl<'a> Class<'a> {
    /// The class that has this `code`. If the model has no class labels, that is the code itself.
    pub(crate) fn new(model: &'a Model, code: usize) -> Self {
        let schema = model.schema();
        let Some(name) = schema.classes().and_then(|all| all.get(code)) else {
            return Self::Integer(code as i128);
        };
        let typed = match schema.class_type() {
            LevelType::Integer => name.parse().ok().map(Self::Integer),
            LevelType::Float => name.parse().ok().map(Self::Float),
            LevelType::Boolean => name.parse().ok().map(Self::Boolean),
            _ => None,
        };
        typed.unwrap_or(Self::Text { name, code })
    }

    /// Each of a classifier's classes, in the order of its probabilities.
    pub(crate) fn all(model: &'a Model) -> Vec<Self> {
        let n_classes = model.schema().classes().map_or(model.n_outputs().max(2), <[_]>::len);
        (0..n_classes).map(|code| Self::new(model, code)).collect()
    }

    /// The class as a number: its value, or the code of a string label.
    pub(crate) fn number(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
            Self::Boolean(value) => value.into(),
            Self::Text { code, .. } => code as f64,
        }
    }
}

impl Serialize for Class<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Integer(value) => serializer.serialize_i128(value),
            Self::Float(value) => serializer.serialize_f64(value),
            Self::Boolean(value) => serializer.serialize_bool(value),
            Self::Text { name, .. } => serializer.serialize_str(name),
        }
    }
}
