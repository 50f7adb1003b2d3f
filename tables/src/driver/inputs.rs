//! The ways in: files, the body of a request, and frames.

use std::path::Path;

use bytes::Bytes;
use hedgerow_core::data::Schema;
use hedgerow_core::ndarray::Array2;
use hedgerow_core::{Dataset, Error, Result};
use hedgerow_support::threads;

use super::assemble::finish;
use super::passes::{self, Outcome, Tables, Visitor};
use super::side_files::SideFiles;
use super::sink::{Sink, batch_len};
use super::workers::Workers;
use crate::infer::Request;
use crate::io::{Part, Stream, text};
use crate::options::Format;
use crate::parse::plain_rows;
use crate::sources::{self, Frame, Hints, Loaded};

/// A body of fewer bytes, or frames of fewer values, are read on the calling thread.
const SMALL: usize = 1 << 16;

/// One call of a reader.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub(super) request: Request<'a>,
    pub(super) workers: &'a Workers,
    pub(super) n_threads: usize,
}

impl Call<'_> {
    pub(super) fn read_files(self, paths: &[impl AsRef<Path>]) -> Result<Dataset<'static>> {
        let list = if self.workers.is_solo() { Part::list } else { Part::list_share };
        let read = || {
            let mut parts = Vec::new();
            for path in paths {
                parts.extend(list(path.as_ref(), self.request.warnings)?);
            }
            threads::install(self.n_threads, || match self.request.options.files.memory_limit {
                Some(_) => self.read_streamed(parts),
                None => self.read_loaded(&parts),
            })
        };
        read().inspect_err(|error| self.workers.abort(error))
    }

    fn read_loaded(self, parts: &[Part]) -> Result<Dataset<'static>> {
        if self.request.options.files.page_folder.is_some() {
            self.request.warnings.warn("--page-folder is unused without --memory-limit");
        }
        let hints = self.request.hints();
        let load = |part| Loaded::new(Part::open(part)?, part, &hints);
        let files =
            threads::map(parts, |part| load(part).map_err(|error| error.in_file(&part.name)));
        self.read_tables(
            files.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect(),
            parts,
        )
    }

    fn read_tables(self, files: Vec<Loaded<'_>>, parts: &[Part]) -> Result<Dataset<'static>> {
        let hints = self.request.hints();
        let tables = move |visit: &mut Visitor<'_>| {
            files.iter().try_for_each(|file| {
                let path = &file.part.name;
                visit(Some(path), &mut *file.open(&hints).map_err(|error| error.in_file(path))?)
            })
        };
        self.read(tables, parts)
    }

    fn read_streamed(self, parts: Vec<Part>) -> Result<Dataset<'static>> {
        let (folder, hints) = (self.request.options.files.page_folder(), self.request.hints());
        let parts =
            parts.into_iter().map(|part| part.spooled(&folder)).collect::<Result<Vec<_>>>()?;
        // The window always holds the top of a file, which shows how it is laid out.
        let window_len = batch_len(self.request).max(text::CHUNK_LEN);
        let tables = |visit: &mut Visitor<'_>| {
            parts.iter().try_for_each(|part| {
                let source = sources::open(part, window_len, &hints);
                visit(Some(&part.name), &mut *source.map_err(|error| error.in_file(&part.name))?)
            })
        };
        self.read(tables, &parts)
    }

    pub(super) fn read_body(self, name: &str, body: Bytes) -> Result<Dataset<'static>> {
        let (part, hints, is_small) =
            (Part::new(name.into()), self.request.hints(), body.len() < SMALL);
        let read = || {
            let files = Loaded::new(Stream::of_bytes(body), &part, &hints)
                .map_err(|error| error.in_file(name))?;
            let plain =
                files.first().filter(|_| is_small).and_then(|file| self.read_plain(file, &hints));
            plain.unwrap_or_else(|| self.read_tables(files, &[]))
        };
        if is_small { read() } else { threads::install(self.n_threads, read) }
    }

    /// The rows of a body that is just the plain numbers of a model that takes nothing else. Most
    /// requests are, and a plan would take longer than scoring them.
    fn read_plain(self, file: &Loaded<'_>, hints: &Hints<'_>) -> Option<Result<Dataset<'static>>> {
        let (options, schema) = (self.request.options, self.request.schema?);
        let n_features = schema.n_features();
        let is_plain = schema.categorical_features().next().is_none()
            && schema.readings().is_empty()
            && (options.columns.ignore.is_empty() && options.columns.base_margin.is_empty())
            && (options.text.missing.is_empty()
                && (options.text.decimal.is_none() || options.is_numbers_only));
        let may_be_bare = matches!(options.format, Some(Format::Csv | Format::RecordIo));
        let mut source = (is_plain && may_be_bare).then(|| file.open(hints).ok())??;
        let header = source.header();
        if header.is_named || header.fields.len() != n_features {
            return None;
        }
        let (positions, mut values) = (Vec::from_iter(0..n_features), Vec::new());
        while let batches @ [_, ..] = &source.next_batches(&positions, usize::MAX).ok()?[..] {
            values.extend(plain_rows(batches)?);
        }
        let rows =
            Array2::from_shape_vec((values.len().checked_div(n_features)?, n_features), values);
        Some(rows.map_err(Error::other).and_then(Dataset::new))
    }

    pub(super) fn read_frames(self, frames: &[Frame<'_>]) -> Result<Dataset<'static>> {
        let tables = |visit: &mut Visitor<'_>| {
            frames.iter().try_for_each(|frame| visit(None, &mut *frame.open()))
        };
        let n_cells = frames.iter().map(Frame::n_cells).fold(0, usize::saturating_add);
        let read = match n_cells < SMALL && self.request.options.files.memory_limit.is_none() {
            true => self.read(tables, &[]),
            false => threads::install(self.n_threads, || self.read(tables, &[])),
        };
        read.inspect_err(|error| self.workers.abort(error))
    }

    pub(super) fn infer_schema(self, tables: &mut Tables<'_>) -> Result<Schema> {
        let mut sink = Sink::for_schema();
        let Outcome { plan, .. } = passes::read(self.request, self.workers, tables, &mut sink)?;
        Ok(finish(sink.into_dataset(&plan)?.0, &plan)?.schema().clone())
    }

    /// `parts` are the tables' files, if they may have side files.
    fn read(
        self,
        mut tables: impl FnMut(&mut Visitor<'_>) -> Result<()>,
        parts: &[Part],
    ) -> Result<Dataset<'static>> {
        let Self { request, workers, n_threads } = self;
        let mut sink = Sink::for_rows(request, n_threads);
        let Outcome { plan, sizes } = passes::read(request, workers, &mut tables, &mut sink)?;
        // The files' text is not to be in memory beside the matrix.
        drop(tables);
        let (data, queries) = sink.into_dataset(&plan)?;
        let mut data = queries.attach(data, workers)?;
        match plan.choice.is_sparse {
            _ if request.options.is_numbers_only => {}
            true => data = SideFiles { parts, sizes: &sizes, request }.attach(data)?,
            false => parts.iter().for_each(|part| warn_of_side_files(part, request)),
        }
        finish(workers.join(data)?, &plan)
    }
}

pub(super) fn warn_of_side_files(part: &Part, request: Request<'_>) {
    for (_, file) in part.side_files() {
        request.warnings.warn(format!(
            "{} is not read, since only LIBSVM has side files; make it a column, for --group, \
             --weight or --base-margin",
            file.name.display()
        ));
    }
}
