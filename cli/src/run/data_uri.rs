//! Parses and reads XGBoost's data URIs, such as `path?format=csv&label_column=0`.

use std::path::PathBuf;

use hedgerow::formats::{Purpose, TableReader};
use hedgerow::{Dataset, Error, Schema};

use super::settings::Setting;
use crate::console;
use crate::error::CliResult;

const OPTIONS: &str = "format=libsvm or csv, label_column, weight_column, a delimiter of one \
                       character, and indexing_mode=0, 1 or -1";

pub(super) struct DataUri {
    pub(super) path: PathBuf,
    reader: TableReader,
    first_index: FirstIndex,
    /// Whether the URI says CSV and names no label column.
    is_unlabelled: bool,
}

/// The index of a LIBSVM file's first column, from `indexing_mode`.
#[derive(Clone, Copy)]
enum FirstIndex {
    Zero,
    One,
    OneUnlessZeroIsUsed,
}

impl DataUri {
    pub(super) fn new(setting: &Setting) -> CliResult<Self> {
        if setting.value.contains('#') {
            return Err(
                setting.unexpected("no #cache after the path, since data is held in memory")
            );
        }
        let (path, options) = setting.value.split_once('?').unwrap_or((&setting.value, ""));
        let (mut reader, mut first_index) = (TableReader::new(), FirstIndex::Zero);
        let (mut is_csv, mut has_label, mut has_names) = (false, false, false);
        for option in options.split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=').unwrap_or((option, "")) {
                ("format", "libsvm") | ("label_column" | "weight_column", "-1") => {}
                ("format", "csv") => is_csv = true,
                (role @ ("label_column" | "weight_column"), column) if !column.is_empty() => {
                    let is_label = role == "label_column";
                    reader = if is_label { reader.label(column) } else { reader.weight(column) };
                    (is_csv, has_label) = (true, has_label || is_label);
                    has_names |= column.parse::<usize>().is_err();
                }
                ("delimiter", mark) if let Ok(mark) = mark.parse() => {
                    reader = reader.delimiter(mark)
                }
                ("indexing_mode", "0") => first_index = FirstIndex::Zero,
                ("indexing_mode", "1") => first_index = FirstIndex::One,
                ("indexing_mode", "-1") => first_index = FirstIndex::OneUnlessZeroIsUsed,
                _ => {
                    let problem = format!("cannot read with {option:?}; the options are {OPTIONS}");
                    return Err(setting.error(problem));
                }
            }
        }
        if is_csv {
            reader = reader.header(has_names);
        }
        Ok(Self { path: path.into(), reader, first_index, is_unlabelled: is_csv && !has_label })
    }

    /// Reads the table. With no `model`, its schema is inferred.
    pub(super) fn read(
        &self,
        n_threads: usize,
        model: Option<(Purpose, &Schema)>,
    ) -> CliResult<Dataset<'static>> {
        if self.is_unlabelled && !matches!(model, Some((Purpose::Prediction, _))) {
            let problem = "it needs labels; name their column, as in ?format=csv&label_column=0";
            return Err(Error::data(problem).in_file(&self.path).into());
        }
        let reader = self.reader.clone().threads(n_threads).warnings(console::warnings());
        let data = match model {
            Some((purpose, schema)) => reader.read_for(purpose, schema, &[&self.path])?,
            None => reader.read(&[&self.path])?,
        };
        Ok(match self.first_index {
            FirstIndex::Zero => data,
            FirstIndex::One => {
                data.counted_from_one().map_err(|error| Error::param("indexing_mode", error))?
            }
            FirstIndex::OneUnlessZeroIsUsed => data.counted_from_one().unwrap_or(data),
        })
    }
}
