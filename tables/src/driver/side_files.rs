//! Reads the side files of a LIBSVM file, such as `train.txt.group`, which hold its query sizes,
//! weights or base margins.

use hedgerow_core::ndarray::{Array2, Axis, concatenate};
use hedgerow_core::{Dataset, Error, Result};

use crate::cell::quoted;
use crate::infer::ReadContext;
use crate::io::{Part, SideFileKind, text};
use crate::sources::tokens;

/// The side files of a table's parts.
pub(super) struct SideFiles<'a> {
    pub(super) parts: &'a [Part],
    /// The number of rows in each part.
    pub(super) sizes: &'a [usize],
    pub(super) context: ReadContext<'a>,
}

impl SideFiles<'_> {
    pub(super) fn attach(&self, mut data: Dataset<'static>) -> Result<Dataset<'static>> {
        if self.context.needs_labels() {
            data = self.attach_weights(self.attach_groups(data)?)?;
        }
        let read = |(file, &n_rows)| base_margins(file, n_rows, self.context);
        let files = self.of_every_part(SideFileKind::BaseMargins)?;
        let margins = files.iter().zip(self.sizes).map(read).collect::<Result<Vec<_>>>()?;
        let Some(first) = files.first() else { return Ok(data) };
        let views: Vec<_> = margins.iter().map(|array| array.view()).collect();
        let margins = concatenate(Axis(0), &views).map_err(|_| {
            refusal(first, "another part's file has a different number of margins for each row")
        })?;
        data.with_base_margin(margins.view())
    }

    fn attach_groups(&self, data: Dataset<'static>) -> Result<Dataset<'static>> {
        let mut all = Vec::new();
        for (file, &n_rows) in self.of_every_part(SideFileKind::Groups)?.iter().zip(self.sizes) {
            if data.targets().groups().is_some() {
                return Err(refusal(file, "the lines have qids too; remove one or the other"));
            }
            let size = |token: &[u8]| {
                // NumPy's `savetxt` writes integers as floats by default.
                let size = fast_float2::parse::<f64, _>(token).ok()?;
                (size.fract() == 0.0 && size > 0.0).then_some(size as usize)
            };
            let sizes = numbers(file, self.context, "a query's size, from 1", size)?;
            let n_grouped = sizes.iter().copied().fold(0, usize::saturating_add);
            if n_grouped != n_rows {
                let problem =
                    format!("its sizes add up to {n_grouped}, but there are {n_rows} rows");
                return Err(refusal(file, &problem));
            }
            all.extend(sizes);
        }
        if all.is_empty() { Ok(data) } else { data.with_group_sizes(all) }
    }

    /// A weight file has a weight for each row or, as in XGBoost's ranking, for each query.
    fn attach_weights(&self, data: Dataset<'static>) -> Result<Dataset<'static>> {
        let mut all = Vec::new();
        for (file, &n_rows) in self.of_every_part(SideFileKind::Weights)?.iter().zip(self.sizes) {
            if data.targets().weights().is_some() {
                return Err(refusal(file, "the lines have weights too; remove one or the other"));
            }
            let weight = |token: &[u8]| float(token).filter(|&weight| weight >= 0.0);
            let weights = numbers(file, self.context, "a finite number, at least 0", weight)?;
            let (start, end) = (all.len(), all.len() + n_rows);
            let groups = data.targets().groups().into_iter().flatten();
            let overlaps = groups.map(|rows| (rows.start.max(start)..rows.end.min(end)).len());
            let sizes: Vec<usize> = overlaps.filter(|&size| size > 0).collect();
            if weights.len() == n_rows {
                all.extend(weights);
            } else if weights.len() == sizes.len() && !sizes.is_empty() {
                all.extend(
                    weights.into_iter().zip(sizes).flat_map(|(x, n)| std::iter::repeat_n(x, n)),
                );
            } else {
                let mut problem = format!("it has {} weights for {n_rows} rows", weights.len());
                if !sizes.is_empty() {
                    problem += &format!(" in {} queries", sizes.len());
                }
                return Err(refusal(file, &format!("{problem}; expected one for each")));
            }
        }
        if all.is_empty() { Ok(data) } else { data.with_weights(all) }
    }

    /// Every part's side file of this kind. Fails if only some parts have one.
    fn of_every_part(&self, side: SideFileKind) -> Result<Vec<Part>> {
        let files = self.parts.iter().map(|part| find(part, side)).collect::<Result<Vec<_>>>()?;
        match (files.iter().flatten().next(), files.iter().position(Option::is_none)) {
            (Some(file), Some(idx)) => {
                let part = self.parts[idx].name.display();
                Err(refusal(file, &format!("{part} has no such file; give every part one")))
            }
            _ => Ok(files.into_iter().flatten().collect()),
        }
    }
}

pub(super) fn find(part: &Part, side: SideFileKind) -> Result<Option<Part>> {
    let mut files = part.side_files().into_iter().filter(|(kind, _)| *kind == side);
    match (files.next(), files.next()) {
        (Some((_, file)), Some((_, other))) => {
            Err(refusal(&file, &format!("there is {} too; remove one", other.name.display())))
        }
        (only, _) => Ok(only.map(|(_, file)| file)),
    }
}

/// Reads the base margins of `n_rows` rows. They are in row-major order, and line breaks do not
/// matter.
pub(super) fn base_margins(
    file: &Part,
    n_rows: usize,
    context: ReadContext<'_>,
) -> Result<Array2<f32>> {
    let margins = numbers(file, context, "a finite number", float)?;
    let n_margins = margins.len();
    let n_outputs = n_margins.checked_div(n_rows).unwrap_or(0).max(1);
    Array2::from_shape_vec((n_rows, n_outputs), margins).map_err(|_| {
        let expected = "expected one for each row and output";
        refusal(file, &format!("it has {n_margins} margins for {n_rows} rows; {expected}"))
    })
}

fn numbers<T>(
    file: &Part,
    context: ReadContext<'_>,
    expected: &str,
    parse: impl Fn(&[u8]) -> Option<T>,
) -> Result<Vec<T>> {
    let read = || {
        let (text, mut numbers) =
            (context.source_hints().encoded(file.open()?, file)?.into_text()?, Vec::new());
        for (number, line) in (1..).zip(text::lines(&text)) {
            for token in tokens(line) {
                let problem = || format!("it holds {}; expected {expected}", quoted(token));
                numbers.push(parse(token).ok_or_else(|| text::error_at(number, problem()))?);
            }
        }
        Ok(numbers)
    };
    read().map_err(|error: Error| error.in_file(&file.name))
}

/// Parses a finite number. It is rounded through `f64`, as the numbers in a table are.
fn float(token: &[u8]) -> Option<f32> {
    fast_float2::parse::<f64, _>(token).ok().map(|x| x as f32).filter(|x| x.is_finite())
}

fn refusal(file: &Part, problem: &str) -> Error {
    Error::data(problem).in_file(&file.name)
}
