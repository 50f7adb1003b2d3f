//! Reads this worker's rows, or its columns, of the training and validation tables.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hedgerow::formats::{Purpose, TableReader};
use hedgerow::{Collective, Dataset, Params, Result, Schema, Warnings};

use crate::console::pluralize;
use crate::workers::Workers;

pub(super) struct Tables<'a> {
    reader: TableReader,
    workers: &'a Workers,
    /// Under a column split, the schema of this worker's columns alone.
    own_schema: Option<Schema>,
}

impl<'a> Tables<'a> {
    /// Reads the rows to train on, with the `schema` of a model or a checkpoint if there is one.
    pub(super) fn read_training(
        reader: TableReader,
        workers: &'a Workers,
        (paths, params): (&[PathBuf], &Params),
        schema: Option<&Schema>,
    ) -> Result<(Self, Dataset<'static>)> {
        let (reader, own_schema, data) = match workers.cluster() {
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
        Ok((Self { reader, workers, own_schema }, data))
    }

    pub(super) fn read_validation(
        &self,
        path: &Path,
        data: &Dataset<'_>,
    ) -> Result<Dataset<'static>> {
        let schema = self.own_schema.as_ref().unwrap_or(data.schema());
        let set =
            self.reader.read_for(Purpose::Validation, schema, &[self.workers.with_rank(path)])?;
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

/// Reads this worker's columns and joins them with the others'. Also returns their own schema. With
/// a model's `whole` schema the files are read twice: the first pass finds which columns they have.
fn read_columns(
    reader: &TableReader,
    paths: &[PathBuf],
    whole: Option<&Schema>,
    collective: Arc<dyn Collective>,
) -> Result<(Schema, Dataset<'static>)> {
    let own_part = |whole: &Schema| {
        let found = reader.clone().warnings(Warnings::silent()).read(paths)?;
        Result::<_>::Ok(part_of(whole, &found.schema().counted_names().unwrap_or_default()))
    };
    let part = whole.filter(|whole| whole.feature_names().is_some()).map(own_part).transpose()?;
    let own = read(reader, paths, part.as_ref())?;
    Ok((own.schema().clone(), own.join_columns(collective)?))
}

/// The part of `whole` that covers the columns with these `names`.
fn part_of(whole: &Schema, names: &[&str]) -> Schema {
    let wanted: HashSet<&str> = names.iter().copied().collect();
    let all = whole.feature_names().unwrap_or_default().iter().enumerate();
    let own = all.filter(|(_, name)| wanted.contains(name.as_str()));
    whole.select(&own.map(|(feature_idx, _)| feature_idx).collect::<Vec<_>>())
}

/// The number of rows on all workers. Every worker must call this together.
pub(crate) fn total_rows(data: &Dataset<'_>) -> Result<usize> {
    Ok(data.context().total(data.n_rows())? as usize)
}

pub(super) fn describe(data: &Dataset<'_>) -> Result<String> {
    let schema = data.schema();
    let n_features = schema.n_features();
    let n_categorical = (0..n_features).filter_map(|idx| schema.categories(idx)).count();
    let (rows, features) = (pluralize(total_rows(data)?, "row"), pluralize(n_features, "feature"));
    let mut line = format!("read {rows} and {features}");
    if n_categorical > 0 {
        line += &format!(", {n_categorical} of them categorical");
    }
    Ok(line)
}
