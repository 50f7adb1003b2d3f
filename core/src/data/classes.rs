//! Labels that stand for classes: their names, their order, and their codes in a model.

use std::collections::BTreeSet;
use std::sync::Arc;

use hedgerow_support::limits;

use super::dataset::{Dataset, codes_by_name};
use crate::schema::{LevelType, Schema, number};
use crate::targets::Targets;
use crate::{Error, Result};

/// Above this, an `f32` cannot tell neighbouring integers apart.
const LARGEST_EXACT: f32 = (1 << f32::MANTISSA_DIGITS) as f32;

impl Dataset<'_> {
    /// Gives each row a class by name. The classes are numbered in the order of their bytes.
    pub fn with_text_labels(
        self,
        labels: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let labels: Vec<_> = labels.into_iter().collect();
        let classes: BTreeSet<&str> = labels.iter().map(AsRef::as_ref).collect();
        let codes = codes_by_name(classes.iter().copied());
        self.with_labels(labels.iter().map(|label| codes[label.as_ref()]))?.with_classes(classes)
    }

    /// Names the classes that the labels 0, 1, 2 and so on stand for.
    pub fn with_classes(
        mut self,
        classes: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        let classes: Vec<String> = classes.into_iter().map(Into::into).collect();
        let n_classes = classes.len();
        Arc::make_mut(&mut self.schema).classes = Some(classes).into();
        self.schema.check_classes()?;
        self.targets
            .check_labels(&format!("the position of one of {n_classes} classes"), |label| {
                label.fract() == 0.0 && (0.0..n_classes as f32).contains(&label)
            })?;
        Ok(self)
    }

    /// Records the original type of the classes, so that the model can return them in that type.
    #[must_use]
    pub fn with_class_type(mut self, class_type: LevelType) -> Self {
        self.schema = Arc::new(Arc::unwrap_or_clone(self.schema).with_class_type(class_type));
        self
    }

    /// The distinct labels of all workers, ascending. Returns `None` if there are several label
    /// columns, or more values than there can be classes. Every worker must call this together.
    pub fn distinct_labels(&self) -> Result<Option<Vec<f32>>> {
        let Ok(labels) = self.targets.single_labels() else { return Ok(None) };
        let mut own = BTreeSet::new();
        for label in labels {
            // Adding zero turns -0 into 0.
            if own.insert((label + 0.0).to_bits()) && own.len() > limits::MAX_OUTPUTS {
                break;
            }
        }
        let all: BTreeSet<u32> = self.context.exchange(own)?.into_iter().flatten().collect();
        let mut values: Vec<f32> = all.into_iter().map(f32::from_bits).collect();
        values.sort_unstable_by(f32::total_cmp);
        Ok((values.len() <= limits::MAX_OUTPUTS).then_some(values))
    }

    /// Makes each distinct numeric label a class, so that a model of 1, 2 and 3 answers 1, 2 and 3.
    /// The workers of joined data must call this together.
    pub fn with_numeric_classes(mut self) -> Result<Self> {
        if self.schema.classes().is_some() {
            return Ok(self);
        }
        let values = self.distinct_labels()?.ok_or_else(|| {
            let most = limits::MAX_OUTPUTS;
            Error::data(format!("classes need one column of labels, with at most {most} values"))
        })?;
        let expected = format!("a class within ±{LARGEST_EXACT}, or the labels as categories");
        self.targets.check_labels(&expected, |label| label.abs() <= LARGEST_EXACT)?;
        let code = |label| Ok(values.partition_point(|&value| value < label) as f32);
        self.targets = self.targets.relabelled(code)?;
        let is_whole = values.iter().all(|value| value.fract() == 0.0);
        let data = self.with_classes(values.iter().map(f32::to_string))?;
        Ok(data.with_class_type(if is_whole { LevelType::Integer } else { LevelType::Float }))
    }

    /// Sets which of two classes is positive: the one whose probability a model predicts, and which
    /// metrics and `scale_pos_weight` treat as 1. Numeric labels become classes.
    ///
    /// Some of a table's rows may lack the class, so long as the training data as a whole has it.
    pub fn with_positive_class(self, class: &str) -> Result<Self> {
        if self.n_rows() == 0 && !self.targets.is_labelled() {
            return Ok(self);
        }
        let mut data = self.with_numeric_classes()?;
        let mut schema = data.schema().clone().with_positive_class(Some(class.to_owned()));
        if schema.classes().is_some_and(|classes| classes.len() > 1) {
            schema.put_positive_class_last()?;
            data.targets = data.targets_for(&schema)?;
        }
        data.schema = Arc::new(schema);
        Ok(data)
    }

    /// The targets, with the labels converted for a `model`: to its class codes, or to plain
    /// numbers if it has no classes. A class that the model lacks is an error.
    pub fn targets_for(&self, model: &Schema) -> Result<Targets> {
        if !self.targets.is_labelled() {
            return Err(Error::data("the data has no labels"));
        }
        let unknown = |class: &str| format!("the class {class:?} was not in the training data");
        match (self.schema.classes(), model.class_levels()) {
            (Some(own), Some(known)) if own == known.names => Ok(self.targets.clone()),
            (Some(_), None) if self.schema.class_type.is_text() => {
                Err(Error::data("the labels are text, but the model was trained on numbers"))
            }
            (Some(own), known) => {
                let label = |class: &String| match known {
                    Some(known) => known.find(class).map(|code| code as f32),
                    None => number(class).map(|number| number as f32),
                };
                let labels: Vec<_> = own.iter().map(label).collect();
                self.targets.relabelled(|code| match own.get(code as usize) {
                    Some(class) => labels[code as usize].ok_or_else(|| unknown(class)),
                    None => Err(unknown(&code.to_string())),
                })
            }
            (None, Some(known)) if !known.level_type.is_text() => {
                let codes = known.by_number();
                self.targets.relabelled(|label| {
                    let code = codes.code(label).ok_or_else(|| unknown(&label.to_string()))?;
                    Ok(code as f32)
                })
            }
            (None, _) => Ok(self.targets.clone()),
        }
    }
}
