//! One model, or several that answer together, as the folds of a cross-validation do.

use std::path::{Path, PathBuf};

use hedgerow::ndarray::Array2;
use hedgerow::{Dataset, Error, Model, Output, PredictOptions, Result};

use crate::Options;

/// What SageMaker's training calls its models.
const USUAL_NAME: &str = "xgboost-model";

/// At least one model, and all with the same objective, features and outputs.
pub(crate) struct Ensemble(Vec<Model>);

/// The file at `path`, or those in that folder. Others are skipped if some have the usual name.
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
    let has_usual = files.iter().any(|file| starts_with(file, USUAL_NAME));
    let is_stray = |file: &mut PathBuf| {
        starts_with(file, ".") || (has_usual && !starts_with(file, USUAL_NAME))
    };
    for stray in files.extract_if(.., is_stray) {
        options.warnings.warn(format!("{} is not taken for a model", stray.display()));
    }
    if files.is_empty() {
        return Err(Error::model("the folder has no model file").in_file(path));
    }
    files.truncate(if options.is_ensemble { files.len() } else { 1 });
    Ok(files)
}

impl Ensemble {
    pub(crate) fn of(model: Model) -> Self {
        Self(vec![compiled(model)])
    }

    /// There is at least one of `files`.
    pub(crate) fn load(files: &[PathBuf]) -> Result<Self> {
        let models = files.iter().map(|file| Model::load(file).map(compiled));
        let models = models.collect::<Result<Vec<_>>>()?;
        let kind = |model: &Model| {
            let (schema, objective) = (model.schema(), model.objective().name());
            (objective, model.n_outputs(), schema.n_features(), schema.classes().map(<[_]>::to_vec))
        };
        match models.iter().position(|model| kind(model) != kind(&models[0])) {
            None => Ok(Self(models)),
            Some(idx) => Err(Error::model(format!(
                "{} and {} differ in their objective, features or classes, so they are no ensemble",
                files[0].display(),
                files[idx].display()
            ))),
        }
    }

    pub(crate) fn first(&self) -> &Model {
        &self.0[0]
    }

    pub(crate) fn n_models(&self) -> usize {
        self.0.len()
    }

    /// The models' mean, or their vote if they give classes.
    pub(crate) fn predict(
        &self,
        data: &Dataset<'_>,
        output: Output,
        options: PredictOptions,
    ) -> Result<Array2<f32>> {
        let options = options.output(output);
        let (first, others) = (self.first().predict_with(data, &options)?, &self.0[1..]);
        if others.is_empty() {
            return Ok(first);
        }
        let mut others = others.iter().map(|model| model.predict_with(data, &options));
        let gives_classes = output == Output::Value && self.first().objective().predicts_class();
        match output {
            _ if gives_classes || output == Output::Class => {
                Ok(vote(&[Ok(first)].into_iter().chain(others).collect::<Result<Vec<_>>>()?))
            }
            Output::Leaf | Output::Interval | Output::MedianTime => {
                Err(Error::model("an ensemble has no such output, since it is not a mean"))
            }
            _ => {
                let add = |sums, values: Result<Array2<f32>>| {
                    Result::<_>::Ok(sums + values?.mapv(f64::from))
                };
                let sums: Array2<f64> = others.try_fold(first.mapv(f64::from), add)?;
                Ok(sums.mapv(|sum| (sum / self.0.len() as f64) as f32))
            }
        }
    }
}

/// So that the first request does not wait for it.
fn compiled(model: Model) -> Model {
    drop(model.row_predictor(&PredictOptions::new()));
    model
}

/// For each cell the commonest class, and of two the smaller.
fn vote(ballots: &[Array2<f32>]) -> Array2<f32> {
    let mut classes = Vec::new();
    Array2::from_shape_fn(ballots[0].dim(), |cell| {
        classes.clear();
        classes.extend(ballots.iter().map(|ballot| ballot[cell]));
        classes.sort_by(|a, b| b.total_cmp(a));
        classes.chunk_by(f32::eq).max_by_key(|run| run.len()).map_or(f32::NAN, |run| run[0])
    })
}
