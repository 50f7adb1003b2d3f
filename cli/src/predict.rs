//! `hedgerow predict`.

use std::borrow::Cow;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use hedgerow::formats::Purpose;
use hedgerow::ndarray::Array2;
use hedgerow::{Dataset, Model, Output, PredictOptions, Result, files};

use crate::failure::Outcome;
use crate::options::{self, TableOptions};
use crate::{console, output};

const EXAMPLES: &str = "\
Examples:
  hedgerow predict penguins.hedgerow new.csv
  hedgerow predict price.hedgerow 2026.parquet --output margin -o margins.csv";

/// Write a model's prediction for each row of a table, as CSV
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Predict {
    /// A model that `hedgerow train` saved
    model: PathBuf,
    /// A table with the model's features, in any order; other columns are skipped
    data: PathBuf,
    /// The number of threads; by default, every core
    #[arg(value_name = "nthread=N")]
    n_threads: Option<String>,
    /// Where to write, in place of standard output
    #[arg(short = 'o', value_name = "FILE")]
    file: Option<PathBuf>,
    /// What to write. By default, the class and each class's probability for a model with class
    /// names, and otherwise the value
    #[arg(long, value_name = "KIND")]
    output: Option<Kind>,
    #[command(flatten)]
    table: TableOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// The numbers that XGBoost's predict gives
    Value,
    /// The margins, before the objective's link
    Margin,
    /// The likeliest class
    Class,
}

/// Some adjacent columns of the output.
struct Columns {
    heads: Vec<String>,
    values: Array2<f32>,
    /// What to write for each value, if the values stand for classes.
    classes: Option<Vec<String>>,
}

impl Predict {
    pub(crate) fn run(self) -> Outcome {
        let n_threads = options::only_n_threads(self.n_threads.as_deref())?;
        if let Some(path) = &self.file {
            output::check_spares(path, [&self.model, &self.data])?;
            output::check_csv_path(path)?;
        }
        let (model, warnings) = (Model::load(&self.model)?, console::warnings());
        let reader = self.table.reader(n_threads, &warnings);
        let data = reader.read_for(Purpose::Prediction, model.schema(), &[&self.data])?;

        let outputs = match self.output {
            None if model.schema().classes().is_some() => &[Output::Class, Output::Probability][..],
            None | Some(Kind::Value) => &[Output::Value],
            Some(Kind::Margin) => &[Output::Margin],
            Some(Kind::Class) => &[Output::Class],
        };
        let options = PredictOptions::new().threads(n_threads).warnings(warnings);
        let predict = |&output| Columns::predict(&model, &data, output, &options);
        let columns = outputs.iter().map(predict).collect::<Result<Vec<_>>>()?;
        match &self.file {
            Some(path) => {
                files::write_atomically(path, |out| Ok(write_csv(out, &columns, false)?))?
            }
            None => {
                let mut out = BufWriter::new(io::stdout().lock());
                write_csv(&mut out, &columns, io::stdout().is_terminal())?;
                out.flush()?;
            }
        }
        Ok(())
    }
}

impl Columns {
    fn predict(
        model: &Model,
        data: &Dataset<'_>,
        output: Output,
        options: &PredictOptions,
    ) -> Result<Self> {
        let values = model.predict_with(data, &options.clone().output(output))?;
        let classes = model.schema().classes();
        let stem = match output {
            Output::Margin => "margin",
            Output::Class => "class",
            Output::Probability => "probability",
            _ => "prediction",
        };
        let heads = match (values.ncols(), classes) {
            (1, _) => vec![stem.to_owned()],
            (_, Some(classes)) => classes.iter().map(|class| format!("{stem}_{class}")).collect(),
            (n_columns, None) => (0..n_columns).map(|idx| format!("{stem}_{idx}")).collect(),
        };
        let classes = classes.filter(|_| output == Output::Class).map(<[String]>::to_vec);
        Ok(Self { heads, values, classes })
    }
}

fn write_csv(out: &mut dyn Write, columns: &[Columns], is_terminal: bool) -> io::Result<()> {
    let field = |text: &String| match is_terminal {
        true => text_field(&console::printable(text)).into_owned(),
        false => text_field(text).into_owned(),
    };
    let heads: Vec<_> = columns.iter().flat_map(|part| &part.heads).map(field).collect();
    writeln!(out, "{}", heads.join(","))?;
    let class_fields: Vec<Vec<_>> =
        columns.iter().map(|part| part.classes.iter().flatten().map(field).collect()).collect();
    for row in 0..columns.first().map_or(0, |part| part.values.nrows()) {
        let mut separator = "";
        for (part, classes) in columns.iter().zip(&class_fields) {
            for &value in part.values.row(row) {
                let is_extreme = value != 0.0 && !(1e-5..1e16).contains(&value.abs());
                // Either notation has the fewest digits that read back as the same `f32`.
                match classes.get(value as usize) {
                    Some(class) => write!(out, "{separator}{class}")?,
                    None if is_extreme => write!(out, "{separator}{value:e}")?,
                    None => write!(out, "{separator}{value}")?,
                }
                separator = ",";
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

/// `text` as a CSV field that a spreadsheet shows, and does not run as a formula.
fn text_field(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@'])
        && text.len() > 1
        && !text.parse().is_ok_and(f64::is_finite);
    let text: Cow<str> = if is_formula { format!("'{text}").into() } else { text.into() };
    // Spreadsheets in some countries split at semicolons or tabs.
    if text.is_empty() || text.contains([',', ';', '\t', '"', '\n', '\r']) {
        return format!("\"{}\"", text.replace('"', "\"\"")).into();
    }
    text
}
