//! Normalises a model's classes, and puts the positive one last.

use std::collections::HashMap;

use super::Schema;
use super::levels::{LevelType, folded, number};
use crate::{Error, Result};

impl Schema {
    pub(crate) fn forget_classes(&mut self) {
        (self.classes, self.class_type, self.positive_class) = (None.into(), LevelType::Text, None);
    }

    /// Puts the training data's classes in the form that a new model stores: both booleans present,
    /// no two classes that differ only in case, and the positive class last. `classifies` says
    /// whether the objective predicts classes.
    pub fn normalize_classes(&mut self, classifies: bool) -> Result<()> {
        if self.class_type == LevelType::Boolean && self.classes().is_some() {
            *self.classes = Some(["false", "true"].map(String::from).into());
            if !classifies && self.positive_class.is_none() {
                self.forget_classes();
            }
        }
        let mut seen = HashMap::new();
        for class in self.classes().filter(|_| !self.is_format_1).unwrap_or_default() {
            if let Some(other) = seen.insert(folded(class), class) {
                return Err(Error::data(format!(
                    "the labels {other:?} and {class:?} differ only in case, spacing or Unicode \
                     form; spell them alike if they are one class, or rename one"
                )));
            }
        }
        self.put_positive_class_last()
    }

    pub(crate) fn put_positive_class_last(&mut self) -> Result<()> {
        let Some(named) = self.positive_class.clone() else { return Ok(()) };
        let refusal = |problem| Error::param("positive_class", format!("got {named:?}{problem}"));
        match (self.classes().unwrap_or_default(), self.find_class(&named)) {
            ([first, second], None) => Err(refusal(format!("; expected {first:?} or {second:?}"))),
            (classes @ [_, _], Some(code)) => {
                let [other, positive] = [1 - code, code].map(|code| classes[code].clone());
                self.positive_class = Some(positive.clone());
                self.classes = Some(vec![other, positive]).into();
                Ok(())
            }
            (classes, _) => {
                let n_classes = classes.len();
                Err(refusal(format!(", which needs two classes; the labels have {n_classes}")))
            }
        }
    }

    /// Fails if `data` names a different positive class from the one in this model's schema.
    pub(crate) fn check_positive_class_of(&self, data: &Self) -> Result<()> {
        let Some(named) = data.named_positive_class() else { return Ok(()) };
        let problem = match self.classes() {
            Some([_, _]) if self.find_class(named) == Some(1) => return Ok(()),
            None if number(named) == Some(1.0) => return Ok(()),
            Some([_, positive]) => format!("{positive:?}"),
            Some(classes) => format!("{} classes", classes.len()),
            None => "1".to_owned(),
        };
        let problem = format!("got {named:?}, but the model to continue has {problem}");
        Err(Error::param("positive_class", problem))
    }
}
