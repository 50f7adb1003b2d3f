//! Names the columns of predictions, and writes them as CSV.

use std::io::{self, Write};

use hedgerow::ndarray::Array2;
use hedgerow::{LevelType, Model, Output};

use crate::console;

/// The adjacent columns of one kind of output.
pub(crate) struct Columns<'a> {
    model: &'a Model,
    pub(super) output: Output,
    /// For survival curves, the time of each column.
    times: &'a [f32],
    is_terminal: bool,
    /// The CSV field for each class code. Empty unless the values are class codes.
    class_fields: Vec<String>,
}

/// Some columns, and their values for a batch of rows.
type ColumnValues<'a> = (&'a Columns<'a>, Array2<f32>);

impl<'a> Columns<'a> {
    /// The outputs to write when there is no `--output`.
    pub(crate) fn default_outputs(model: &Model) -> &'static [Output] {
        let schema = model.schema();
        match schema.classes() {
            // For boolean labels, the probability of true is enough.
            Some(_)
                if schema.class_type() == LevelType::Boolean
                    && schema.named_positive_class().is_none() =>
            {
                &[Output::Value]
            }
            Some(_) => &[Output::Class, Output::Probability],
            None => &[Output::Value],
        }
    }

    pub(crate) fn new(model: &'a Model, output: Output, is_terminal: bool) -> Self {
        let schema = model.schema();
        // Where the classes are numbers, a class code would be mistaken for one, so write the
        // class.
        let is_numeric = matches!(schema.class_type(), LevelType::Integer | LevelType::Float);
        let is_class = output == Output::Class
            || output == Output::Value && model.objective().predicts_class() && is_numeric;
        let classes = schema.classes().filter(|_| is_class);
        let class_fields = classes.into_iter().flatten().map(|name| field(name, is_terminal));
        Self { model, output, times: &[], is_terminal, class_fields: class_fields.collect() }
    }

    pub(super) fn at_times(self, times: &'a [f32]) -> Self {
        Self { times, ..self }
    }

    /// The name of the column at `idx` among `n_columns`.
    fn header(&self, idx: usize, n_columns: usize) -> String {
        let (schema, n_outputs) = (self.model.schema(), self.model.n_outputs());
        let with_output_suffix = |stem: &str, output_idx: usize, n_outputs: usize| match schema
            .classes()
            .and_then(|classes| classes.get(output_idx))
        {
            _ if n_outputs == 1 => stem.to_owned(),
            Some(class) => format!("{stem}_{class}"),
            None => format!("{stem}_{output_idx}"),
        };
        let side = schema.n_features() + 1;
        let feature = |feature_idx: usize| match schema.feature_names() {
            _ if feature_idx + 1 == side => "bias".to_owned(),
            Some(names) => names[feature_idx].clone(),
            None => format!("f{feature_idx}"),
        };
        let positive = schema.named_positive_class().filter(|_| n_columns == 1);
        match self.output {
            Output::Value
                if let Some(class) = positive
                    && !self.model.objective().predicts_class() =>
            {
                format!("prediction_{class}")
            }
            Output::Margin if let Some(class) = positive => format!("margin_{class}"),
            Output::Margin => with_output_suffix("margin", idx, n_columns),
            Output::Class => with_output_suffix("class", idx, n_columns),
            Output::Probability => with_output_suffix("probability", idx, n_columns),
            Output::ClassSet => with_output_suffix("in_set", idx, n_columns),
            Output::Leaf => format!("leaf_{idx}"),
            Output::Contributions | Output::ApproximateContributions => {
                let stem = with_output_suffix("contribution", idx / side, n_outputs);
                format!("{stem}_{}", feature(idx % side))
            }
            Output::Interactions => {
                let stem = with_output_suffix("interaction", idx / side / side, n_outputs);
                format!("{stem}_{}:{}", feature(idx / side % side), feature(idx % side))
            }
            Output::Interval => with_output_suffix(
                ["prediction", "lower", "upper"][idx % 3],
                idx / 3,
                n_columns / 3,
            ),
            Output::Survival => format!("survival_{}", self.times[idx]),
            Output::MedianTime => "median_time".to_owned(),
            _ => with_output_suffix("prediction", idx, n_columns),
        }
    }
}

pub(crate) fn write_header(out: &mut dyn Write, parts: &[ColumnValues<'_>]) -> io::Result<()> {
    let mut separator = "";
    for (columns, values) in parts {
        for idx in 0..values.ncols() {
            let header = field(&columns.header(idx, values.ncols()), columns.is_terminal);
            write!(out, "{separator}{header}")?;
            separator = ",";
        }
    }
    writeln!(out)
}

pub(crate) fn write_rows(out: &mut dyn Write, parts: &[ColumnValues<'_>]) -> io::Result<()> {
    for row in 0..parts.first().map_or(0, |(_, values)| values.nrows()) {
        let mut separator = "";
        for (columns, values) in parts {
            for &value in values.row(row) {
                let is_extreme = value != 0.0 && !(1e-5..1e16).contains(&value.abs());
                // Either notation has the fewest digits that read back as the same `f32`.
                match columns.class_fields.get(value as usize) {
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

fn field(text: &str, is_terminal: bool) -> String {
    match is_terminal {
        true => text_field(&console::printable(text)),
        false => text_field(text),
    }
}

/// `text` as a CSV field that a spreadsheet shows, and does not run as a formula.
fn text_field(text: &str) -> String {
    /// A spreadsheet may start a cell after any of these characters. In some locales it splits at
    /// semicolons or tabs, and then treats a quote after a comma as plain text.
    const BREAKS: [char; 4] = [';', '\t', '\n', '\r'];
    let escape_formula = |cell: &str| {
        let start = cell.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        let is_formula = start.starts_with(['=', '+', '-', '@'])
            && text.len() > 1
            && !text.parse().is_ok_and(f64::is_finite);
        if is_formula { format!("'{cell}") } else { cell.to_owned() }
    };
    let text: String = text.split_inclusive(BREAKS).map(escape_formula).collect();
    if text.is_empty() || text.contains([',', '"']) || text.contains(BREAKS) {
        return format!("\"{}\"", text.replace('"', "\"\""));
    }
    text
}
