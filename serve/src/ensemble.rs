//! Predicts with one model, or with the mean or vote of several, such as the folds of a
//! cross-validation.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hedgerow::ndarray::{Array2, Axis};
use hedgerow::{Dataset, Error, Model, Output, PredictOptions, Result, Schema};

use crate::options::Options;

/// The prefix of the model files that SageMaker's training writes.
const SAGEMAKER_MODEL_NAME: &str = "xgboost-model";

/// An ensemble, or why it could not be loaded.
pub(crate) type Loaded = Result<Arc<Ensemble>, String>;

/// At least one model, and all with the same objective, features and outputs.
pub(crate) struct Ensemble {
    members: Vec<Member>,
    /// The models' distinct schemas, each with its features in the order of the first model's.
    schemas: Vec<Schema>,
}

struct Member {
    model: Model,
    schema_idx: usize,
    /// This model's index for each of the first model's features, or `None` if the order is the
    /// same.
    positions: Option<Vec<usize>>,
}

/// The file at `path`, or the model files in that folder. Hidden files and the `.partial` models of
/// interrupted jobs are skipped and, if any file has SageMaker's name, so are all that do not.
pub(crate) fn model_files(path: &Path, options: &Options) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let list = || path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>();
    let mut files = list().map_err(|error| error.in_file(path))?;
    files.retain(|file| file.is_file());
    files.sort();
    let starts_with = |file: &Path, start| {
        file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(start))
    };
    let has_sagemaker_name = files.iter().any(|file| starts_with(file, SAGEMAKER_MODEL_NAME));
    let is_skipped = |file: &mut PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_partial =
            name.split('.').skip(1).any(|part| part.split('-').next() == Some("partial"));
        starts_with(file, ".")
            || is_partial
            || (has_sagemaker_name && !starts_with(file, SAGEMAKER_MODEL_NAME))
    };
    for skipped in files.extract_if(.., is_skipped) {
        options.warnings.warn(format!("{} is not taken for a model", skipped.display()));
    }
    if files.is_empty() {
        return Err(Error::model("the folder has no model file").in_file(path));
    }
    files.truncate(if options.is_ensemble { files.len() } else { 1 });
    Ok(files)
}

impl Ensemble {
    pub(crate) fn new(model: Model) -> Self {
        let mut ensemble = Self { members: Vec::new(), schemas: Vec::new() };
        ensemble.push(model, None);
        ensemble
    }

    /// Loads the models and checks that they match. `files` must not be empty.
    pub(crate) fn load(files: &[PathBuf]) -> Result<Self> {
        let mut ensemble = Self::new(Model::load(&files[0])?);
        for file in &files[1..] {
            let (first, model) = (ensemble.first(), Model::load(file)?);
            let kind = |model: &Model| {
                let classes = model.schema().classes().map(<[_]>::to_vec);
                (model.objective().name(), model.n_outputs(), classes)
            };
            let positions = positions(first.schema(), model.schema());
            let Some(positions) = positions.filter(|_| kind(first) == kind(&model)) else {
                return Err(Error::model(format!(
                    "{} and {} differ in their objective, features or classes, so they are no ensemble",
                    files[0].display(),
                    file.display()
                )));
            };
            ensemble.push(model, Some(positions).filter(|all| !all.is_sorted()));
        }
        Ok(ensemble)
    }

    fn push(&mut self, model: Model, positions: Option<Vec<usize>>) {
        // The predictor and the indices of levels are built now, so that no request waits for them.
        drop(model.row_predictor(&PredictOptions::new()));
        let own = model.schema();
        index_levels(own);
        let schema = positions.as_ref().map_or_else(|| own.clone(), |order| own.select(order));
        let schema_idx =
            self.schemas.iter().position(|known| *known == schema).unwrap_or_else(|| {
                index_levels(&schema);
                self.schemas.push(schema);
                self.schemas.len() - 1
            });
        self.members.push(Member { model, schema_idx, positions });
    }

    pub(crate) fn first(&self) -> &Model {
        &self.members[0].model
    }

    pub(crate) fn n_models(&self) -> usize {
        self.members.len()
    }

    /// The distinct schemas of the models. A request is read once with each.
    pub(crate) fn schemas(&self) -> &[Schema] {
        &self.schemas
    }

    /// The models' mean, or their vote if they give classes. `tables` has a dataset for each
    /// schema.
    pub(crate) fn predict(
        &self,
        tables: &[Dataset<'_>],
        output: Output,
        options: PredictOptions,
    ) -> Result<Array2<f32>> {
        let options = options.output(output);
        let predict =
            |member: &Member| member.predict(&tables[member.schema_idx], output, &options);
        let (first, others) = (predict(&self.members[0])?, &self.members[1..]);
        if others.is_empty() {
            return Ok(first);
        }
        let mut others = others.iter().map(predict);
        let gives_classes = output == Output::Value && self.first().objective().predicts_class();
        match output {
            _ if gives_classes || output == Output::Class => {
                Ok(vote(&[Ok(first)].into_iter().chain(others).collect::<Result<Vec<_>>>()?))
            }
            Output::Leaf | Output::Interval | Output::ClassSet | Output::MedianTime => {
                Err(Error::model("an ensemble has no such output, since it is not a mean"))
            }
            _ => {
                let add = |sums, values: Result<Array2<f32>>| {
                    Result::<_>::Ok(sums + values?.mapv(f64::from))
                };
                let sums: Array2<f64> = others.try_fold(first.mapv(f64::from), add)?;
                Ok(sums.mapv(|sum| (sum / self.n_models() as f64) as f32))
            }
        }
    }
}

impl Member {
    /// This model's prediction, with per-feature outputs in the first model's order of features.
    fn predict(
        &self,
        data: &Dataset<'_>,
        output: Output,
        options: &PredictOptions,
    ) -> Result<Array2<f32>> {
        let Some(positions) = &self.positions else {
            return self.model.predict_with(data, options);
        };
        if data.schema().feature_names().is_none() {
            let problem = "the models have their columns in different orders; send CSV or JSON";
            return Err(Error::data(problem));
        }
        let values = self.model.predict_with(data, options)?;
        // The bias comes after the features.
        let side = positions.len() + 1;
        let own = |idx: usize| idx - idx % side + positions.get(idx % side).unwrap_or(&(side - 1));
        let columns = 0..values.ncols();
        let columns: Vec<usize> = match output {
            Output::Contributions | Output::ApproximateContributions => columns.map(own).collect(),
            Output::Interactions => {
                columns.map(|idx| own(idx / side) * side + own(idx % side)).collect()
            }
            _ => return Ok(values),
        };
        Ok(values.select(Axis(1), &columns))
    }
}

/// Builds the schema's lazy indices of categories. Looking up a level that is absent builds them
/// all.
fn index_levels(schema: &Schema) {
    for (feature_idx, _) in schema.categorical_features() {
        schema.find_level(feature_idx, "\0");
    }
}

/// The index in `other` of each feature of `first`, or `None` if their features differ.
fn positions(first: &Schema, other: &Schema) -> Option<Vec<usize>> {
    if first.n_features() != other.n_features() {
        return None;
    }
    if first.feature_names() == other.feature_names() {
        return Some((0..first.n_features()).collect());
    }
    // LightGBM saves a space as an underscore.
    let key = |name: &String| name.replace(' ', "_");
    let mut unmatched: HashMap<_, _> = other.feature_names()?.iter().map(key).zip(0..).collect();
    first.feature_names()?.iter().map(|name| unmatched.remove(&key(name))).collect()
}

/// The majority class in each cell. A tie goes to the smaller class.
fn vote(votes: &[Array2<f32>]) -> Array2<f32> {
    let mut classes = Vec::new();
    Array2::from_shape_fn(votes[0].dim(), |cell| {
        classes.clear();
        classes.extend(votes.iter().map(|member_vote| member_vote[cell]));
        classes.sort_by(|a, b| b.total_cmp(a));
        classes.chunk_by(f32::eq).max_by_key(|run| run.len()).map_or(f32::NAN, |run| run[0])
    })
}
