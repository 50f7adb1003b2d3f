//! Reading a job's tables, each as this worker's share.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hedgerow::formats::{Purpose, TableReader};
use hedgerow::{Collective, Dataset, Model, Params, Result, Schema, Warnings};

use super::Team;
use crate::console::counted;

pub(super) struct Tables<'a> {
    reader: TableReader,
    team: &'a Team,
    /// Under a column split, that of this worker's columns alone.
    own_schema: Option<Schema>,
}

impl<'a> Tables<'a> {
    /// Reads the rows to train on, as the model to `start` from has them if there is one.
    pub(super) fn read_training(
        reader: TableReader,
        team: &'a Team,
        (paths, params): (&[PathBuf], &Params),
        start: Option<&Model>,
    ) -> Result<(Self, Dataset<'static>)> {
        let schema = start.map(Model::schema);
        let (reader, own_schema, data) = match team.collective() {
            Some(collective) if hedgerow::splits_columns(params) => {
                let (own_schema, data) = read_columns(&reader, paths, schema, collective)?;
                (reader, Some(own_schema), data)
            }
            collective => {
                let reader = collective.into_iter().fold(reader, TableReader::cluster);
                let data = read(&reader, paths, schema)?;
                (reader, None, data)
            }
        };
        Ok((Self { reader, team, own_schema }, data))
    }

    pub(super) fn read_validation(
        &self,
        path: &Path,
        data: &Dataset<'_>,
    ) -> Result<Dataset<'static>> {
        let schema = self.own_schema.as_ref().unwrap_or(data.schema());
        let set = self.reader.read_for(Purpose::Validation, schema, &[self.team.own_path(path)])?;
        if self.own_schema.is_some() { set.join_columns_like(data) } else { Ok(set) }
    }
}

fn read(
    reader: &TableReader,
    paths: &[PathBuf],
    schema: Option<&Schema>,
) -> Result<Dataset<'static>> {
    match schema {
        Some(schema) => reader.read_for(Purpose::Evaluation, schema, paths),
        None => reader.read(paths),
    }
}

/// The schema of this worker's columns, and those joined with the others'. To read them for a model
/// that has the `whole` schema takes two passes, since the first must find which they are.
fn read_columns(
    reader: &TableReader,
    paths: &[PathBuf],
    whole: Option<&Schema>,
    collective: Arc<dyn Collective>,
) -> Result<(Schema, Dataset<'static>)> {
    let own_part = |whole: &Schema| {
        let found = reader.clone().warnings(Warnings::silent()).read(paths)?;
        Result::<_>::Ok(part_of(whole, found.schema().feature_names().unwrap_or_default()))
    };
    let part = whole.filter(|whole| whole.feature_names().is_some()).map(own_part).transpose()?;
    let own = read(reader, paths, part.as_ref())?;
    Ok((own.schema().clone(), own.join_columns(collective)?))
}

/// What `whole` says of the columns with these `names`.
fn part_of(whole: &Schema, names: &[String]) -> Schema {
    let wanted: HashSet<&String> = names.iter().collect();
    let all = whole.feature_names().unwrap_or_default().iter().cloned().enumerate();
    let (indices, names): (Vec<_>, Vec<_>) = all.filter(|(_, name)| wanted.contains(name)).unzip();
    let categories = |(own_idx, &idx)| Some((own_idx, whole.categories(idx)?.clone()));
    let mut readings = whole.readings().clone();
    readings.retain(|name, _| wanted.contains(name));
    Schema::numeric(names.len())
        .with_feature_names(Some(names))
        .with_categorical(indices.iter().enumerate().filter_map(categories).collect())
        .with_readings(readings)
        .with_label(whole.label_name().map(str::to_owned), whole.classes().map(<[_]>::to_vec))
        .with_survival_columns(whole.survival_columns().cloned())
        .with_absent_as_zero(whole.absent_is_zero())
}

/// How many rows the workers have between them. Every worker must call this together.
pub(crate) fn all_rows(data: &Dataset<'_>) -> Result<usize> {
    Ok(data.context().total(data.n_rows())? as usize)
}

pub(super) fn describe(data: &Dataset<'_>) -> Result<String> {
    let schema = data.schema();
    let n_features = schema.n_features();
    let n_categorical = (0..n_features).filter_map(|idx| schema.categories(idx)).count();
    let (rows, features) = (counted(all_rows(data)?, "row"), counted(n_features, "feature"));
    let mut line = format!("read {rows} and {features}");
    if n_categorical > 0 {
        line += &format!(", {n_categorical} of them categorical");
    }
    Ok(line)
}
