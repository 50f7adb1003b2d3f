//! Opens each kind of input (files, a request body, data frames) and runs the passes over it.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use hedgerow_core::data::Schema;
use hedgerow_core::ndarray::Array2;
use hedgerow_core::{Collective, Dataset, Error, Result};
use hedgerow_support::threads;

use super::assemble::finish;
use super::passes::{self, Outcome, Tables, Visitor};
use super::side_files::SideFiles;
use super::sink::{Sink, batch_len};
use crate::infer::ReadContext;
use crate::io::{Part, Stream, text};
use crate::options::Format;
use crate::parse::plain_rows;
use crate::sources::{self, Frame, LoadedFile, SourceHints};

/// A body with fewer bytes than this, or frames with fewer values, are read on the calling thread.
const SMALL: usize = 1 << 16;

/// One call of a `TableReader`, with the workers and threads that it runs on.
#[derive(Clone, Copy)]
pub(super) struct ReadCall<'a> {
    pub(super) context: ReadContext<'a>,
    pub(super) workers: &'a Arc<dyn Collective>,
    pub(super) n_threads: usize,
}

impl ReadCall<'_> {
    pub(super) fn read_files(self, paths: &[impl AsRef<Path>]) -> Result<Dataset<'static>> {
        let list = if self.workers.n_workers() == 1 { Part::list } else { Part::list_share };
        let read = || {
            let mut parts = Vec::new();
            for path in paths {
                parts.extend(list(path.as_ref())?);
            }
            threads::install(self.n_threads, || match self.context.options.files.memory_limit {
                Some(_) => self.read_streamed(parts),
                None => self.read_loaded(&parts),
            })
        };
        read().inspect_err(|error| self.workers.abort(error))
    }

    fn read_loaded(self, parts: &[Part]) -> Result<Dataset<'static>> {
        if self.context.options.files.page_folder.is_some() {
            self.context.warnings.warn("--page-folder is unused without --memory-limit");
        }
        let hints = self.context.source_hints();
        let load = |part| LoadedFile::new(Part::open(part)?, part, &hints);
        let files =
            threads::map(parts, |part| load(part).map_err(|error| error.in_file(&part.name)));
        self.read_tables(
            files.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect(),
            parts,
        )
    }

    fn read_tables(self, files: Vec<LoadedFile<'_>>, parts: &[Part]) -> Result<Dataset<'static>> {
        let hints = self.context.source_hints();
        let tables = move |visit: &mut Visitor<'_>| {
            files.iter().try_for_each(|file| {
                let path = &file.part.name;
                visit(Some(path), &mut *file.open(&hints).map_err(|error| error.in_file(path))?)
            })
        };
        self.read(tables, parts)
    }

    fn read_streamed(self, parts: Vec<Part>) -> Result<Dataset<'static>> {
        let (folder, hints) =
            (self.context.options.files.page_folder(), self.context.source_hints());
        let parts =
            parts.into_iter().map(|part| part.spooled(&folder)).collect::<Result<Vec<_>>>()?;
        // The window must hold the top of a file, from which its layout is detected.
        let window_len = batch_len(self.context).max(text::CHUNK_LEN);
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
            (Part::new(name.into()), self.context.source_hints(), body.len() < SMALL);
        let read = || {
            let files = LoadedFile::new(Stream::of_bytes(body), &part, &hints)
                .map_err(|error| error.in_file(name))?;
            let plain =
                files.first().filter(|_| is_small).and_then(|file| self.read_plain(file, &hints));
            plain.unwrap_or_else(|| self.read_tables(files, &[]))
        };
        if is_small { read() } else { threads::install(self.n_threads, read) }
    }

    /// A fast path for a body of plain numbers and a model with only numeric features. Most
    /// requests are like that, and building a plan would take longer than scoring them. Returns
    /// `None` if the body needs the general path.
    fn read_plain(
        self,
        file: &LoadedFile<'_>,
        hints: &SourceHints<'_>,
    ) -> Option<Result<Dataset<'static>>> {
        let (options, schema) = (self.context.options, self.context.schema?);
        let n_features = schema.n_features();
        let is_plain = schema.categorical_features().next().is_none()
            && (schema.readings().is_empty() && schema.origins().is_empty())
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
        let read = match n_cells < SMALL && self.context.options.files.memory_limit.is_none() {
            true => self.read(tables, &[]),
            false => threads::install(self.n_threads, || self.read(tables, &[])),
        };
        read.inspect_err(|error| self.workers.abort(error))
    }

    pub(super) fn infer_schema(self, tables: &mut Tables<'_>) -> Result<Schema> {
        let mut sink = Sink::for_schema();
        let Outcome { plan, .. } = passes::read(self.context, &**self.workers, tables, &mut sink)?;
        Ok(finish(sink.into_dataset(&plan)?.0, &plan)?.schema().clone())
    }

    /// Reads `tables` into a dataset. `parts` are their files, if they may have side files.
    fn read(
        self,
        mut tables: impl FnMut(&mut Visitor<'_>) -> Result<()>,
        parts: &[Part],
    ) -> Result<Dataset<'static>> {
        let Self { context, workers, n_threads } = self;
        let mut sink = Sink::for_rows(context, n_threads);
        let Outcome { plan, sizes } = passes::read(context, &**workers, &mut tables, &mut sink)?;
        // Free the files' text before the feature matrix is allocated.
        drop(tables);
        let (data, queries) = sink.into_dataset(&plan)?;
        let mut data = queries.attach(data, &**workers)?;
        match plan.selection.is_sparse {
            _ if context.options.is_numbers_only => {}
            true => data = SideFiles { parts, sizes: &sizes, context }.attach(data)?,
            false => parts.iter().for_each(|part| warn_of_side_files(part, context)),
        }
        finish(data.join(Arc::clone(workers))?, &plan)
    }
}

pub(super) fn warn_of_side_files(part: &Part, context: ReadContext<'_>) {
    for (_, file) in part.side_files() {
        context.warnings.warn(format!(
            "{} is not read, since only LIBSVM has side files; make it a column, for --group, \
             --weight or --base-margin",
            file.name.display()
        ));
    }
}
