//! LIBSVM in batches.

use std::path::PathBuf;

use hedgerow_core::ndarray::{Array2, s};
use hedgerow_core::{Dataset, Error, Result};

use super::parser::{Text, tokens};
use super::{Table, side_files};
use crate::batches::{BatchSource, Losses};
use crate::container::{Part, Side};
use crate::reader::Request;
use crate::text;
use crate::text_stream::TextStream;

struct LibsvmBatches<'a> {
    path: PathBuf,
    stream: TextStream,
    table: Table<'a>,
    /// From a side file, for all the rows.
    base_margins: Option<Array2<f32>>,
    n_read: usize,
}

pub(crate) fn in_batches<'a>(
    part: &Part,
    mut stream: TextStream,
    request: Request<'a>,
) -> Result<Box<dyn BatchSource + 'a>> {
    let in_file = |error: Error| error.in_file(&part.name);
    let table = Table::new(Some(part), request)?;
    let mut base_margins = None;
    if let Some(file) = side_files::find(part, Side::BaseMargins)? {
        // Only the number of rows tells how many margins each has.
        let n_rows = count_rows(part, request).map_err(in_file)?;
        base_margins = Some(side_files::base_margins(&file, n_rows, request)?);
    }
    stream.pass(text::start(stream.unread()));
    Ok(Box::new(LibsvmBatches { path: part.name.clone(), stream, table, base_margins, n_read: 0 }))
}

fn count_rows(part: &Part, request: Request<'_>) -> Result<usize> {
    let mut stream = TextStream::new(request.encoded(part.open()?, part)?.into_reader())?;
    stream.pass(text::start(stream.unread()));
    let mut n_rows = 0;
    while !stream.is_at_end() {
        let len = stream.measure_rows([1, usize::MAX], None)?;
        let lines = stream.pass(len).0.split(|&byte| byte == b'\n' || byte == b'\r');
        n_rows += lines.filter(|line| tokens(line).next().is_some()).count();
    }
    Ok(n_rows)
}

impl BatchSource for LibsvmBatches<'_> {
    fn next_batch(&mut self, max_rows: usize, losses: &mut Losses) -> Result<Dataset<'static>> {
        let len = self.stream.measure_rows([1, max_rows], None);
        let (bytes, first_line) = self.stream.pass(len.map_err(|error| error.in_file(&self.path))?);
        let (rows, entries) =
            self.table.parser.parse(&[Text { path: &self.path, bytes, first_line }])?;
        let own = self.n_read..self.n_read + rows.n_rows;
        self.n_read = own.end;
        let data = self.table.assemble(rows, entries)?;
        let data = self.table.with_categories(data)?;
        losses.merge(std::mem::take(&mut self.table.losses));
        match &self.base_margins {
            None => Ok(data),
            Some(all) if own.end <= all.nrows() => data.with_base_margin(all.slice(s![own, ..])),
            Some(_) => Err(Error::data("it grew while it was being read").in_file(&self.path)),
        }
    }

    fn is_at_end(&self) -> bool {
        self.stream.is_at_end()
    }
}
