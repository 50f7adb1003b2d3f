//! The source for Arrow record batches, from a data frame or from an IPC file (Feather version 2)
//! or stream.

mod column;
mod ipc;
mod messages;

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::{DataType, FieldRef, Fields};
use hedgerow_core::{Error, Result};
use hedgerow_support::{limits, threads};

use super::scale::is_categorical;
use crate::batch::{Batch, Column, Field, Header, LineNumbers, Source, Usage, check_outer_name};
use crate::io::{Allowance, Stream};
use ipc::IpcReader;
use messages::GUARD;

/// For each flattened column, its path of child indices through any enclosing structs.
#[derive(Clone, Debug)]
pub(super) struct Layout(Vec<Vec<usize>>);

impl Layout {
    /// Flattens an Arrow schema. `first` is a frame's first batch, whose dictionaries declare the
    /// order of their levels.
    pub(super) fn new(fields: &Fields, first: Option<&RecordBatch>) -> Result<(Self, Header)> {
        let (mut paths, mut header) = (Vec::new(), Header::named(Vec::new(), "row"));
        for (name, path, leaf) in leaves(fields, "")? {
            let mut field = Field::named(name);
            field.is_categorical = is_categorical(leaf.data_type());
            if let Some(what) = column::unreadable(leaf.data_type()) {
                field.usage = Usage::Unreadable(what);
            } else if let Some(batch) = first
                && let Some(array) = descend(batch, &path).0.as_any_dictionary_opt()
            {
                let is_unordered =
                    leaf.metadata().keys().any(|key| key.starts_with("_PL_CATEGORICAL"));
                let levels = (!is_unordered).then(|| Column::from_arrow(array.values()));
                (field.is_categorical, field.levels) = (true, levels.transpose()?.map(Arc::new));
                field.is_ordered = leaf.dict_is_ordered() == Some(true);
            }
            header.fields.push(field);
            paths.push(path);
        }
        limits::check("columns", paths.len(), limits::MAX_FEATURES)?;
        Ok((Self(paths), header))
    }

    fn column(&self, batch: &RecordBatch, position: usize) -> Result<Column<'static>> {
        let (array, structs) = descend(batch, &self.0[position]);
        let mut column = Column::from_arrow(array)?;
        for outer in structs.into_iter().filter(|outer| outer.null_count() > 0) {
            let nulls = (0..array.len()).map(|row| outer.is_null(row) || column.is_null(row));
            column.nulls = Some(nulls.collect());
        }
        Ok(column)
    }
}

/// The array at the end of `path`, and the struct arrays that enclose it.
fn descend<'a>(batch: &'a RecordBatch, path: &[usize]) -> (&'a ArrayRef, Vec<&'a ArrayRef>) {
    let (mut array, mut structs) = (batch.column(path[0]), Vec::new());
    for &idx in &path[1..] {
        structs.push(array);
        array = array.as_struct().column(idx);
    }
    (array, structs)
}

/// Each flattened column's name, path and field. A struct's field is named `outer.inner`.
fn leaves<'a>(fields: &'a Fields, prefix: &str) -> Result<Vec<(String, Vec<usize>, &'a FieldRef)>> {
    check_outer_name(prefix.len())?;
    let mut all = Vec::new();
    for (idx, field) in fields.iter().enumerate() {
        let name = format!("{prefix}{}", field.name());
        let inside = |(name, path, leaf)| (name, [vec![idx], path].concat(), leaf);
        match field.data_type() {
            DataType::Struct(inner) => {
                all.extend(leaves(inner, &(name + "."))?.into_iter().map(inside))
            }
            _ => all.push((name, vec![idx], field)),
        }
    }
    Ok(all)
}

struct Arrow<I> {
    layout: Layout,
    header: Header,
    batches: I,
    /// The unread rows of the current record batch.
    unread: Option<RecordBatch>,
    next_line: usize,
    /// `None` for a data frame, which is in memory already.
    allowance: Option<Allowance>,
}

pub(super) fn open(stream: Stream) -> Result<Box<dyn Source>> {
    let allowance = Some(stream.allowance.clone());
    let (fields, mut records) = IpcReader::open(stream)?;
    let (layout, mut header) = Layout::new(&fields, None)?;
    if header.fields.is_empty() {
        return Err(Error::data("it has no columns"));
    }
    // In a file, only an ordered dictionary's order means anything. It comes with the first batch.
    let mut first = None;
    for (field, (_, path, leaf)) in header.fields.iter_mut().zip(leaves(&fields, "")?) {
        if field.is_categorical && leaf.dict_is_ordered() == Some(true) {
            first = first.map_or_else(|| records.next(), |batch| Ok(Some(batch)))?;
            let Some(batch) = &first else { break };
            let levels =
                || Column::from_arrow(descend(batch, &path).0.as_any_dictionary().values());
            (field.levels, field.is_ordered) = (Some(Arc::new(GUARD.run(levels)?)), true);
        }
    }
    let later = std::iter::from_fn(move || records.next().transpose());
    let batches = first.map(Ok).into_iter().chain(later);
    Ok(Box::new(Arrow { layout, header, batches, unread: None, next_line: 1, allowance }))
}

/// A source over a data frame's `batches`. Messages number its rows from 0.
pub(super) fn of_frame<'a>(
    layout: Layout,
    header: Header,
    batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'a,
) -> Box<dyn Source + 'a> {
    Box::new(Arrow { layout, header, batches, unread: None, next_line: 0, allowance: None })
}

impl<I: Iterator<Item = Result<RecordBatch>> + Send> Source for Arrow<I> {
    fn header(&self) -> &Header {
        &self.header
    }

    fn next_batches(&mut self, positions: &[usize], max_rows: usize) -> Result<Vec<Batch<'_>>> {
        let is_new = self.unread.is_none();
        let Some(batch) = self.unread.take().map(Ok).or_else(|| self.batches.next()).transpose()?
        else {
            return Ok(Vec::new());
        };
        limits::check("rows", batch.num_rows(), limits::MAX_ROWS)?;
        if let Some(allowance) = self.allowance.as_ref().filter(|_| is_new) {
            let mut arrays =
                positions.iter().map(|&position| descend(&batch, &self.layout.0[position]).0);
            GUARD.run(|| arrays.try_for_each(|array| column::check_strings(array, allowance)))?;
        }
        let n_rows = batch.num_rows().min(max_rows);
        let n_left = batch.num_rows() - n_rows;
        let (now, later) =
            GUARD.run(|| Ok((batch.slice(0, n_rows), batch.slice(n_rows, n_left))))?;
        self.unread = (n_left > 0).then_some(later);
        let layout = &self.layout;
        let columns =
            threads::map(positions, |&position| GUARD.run(|| layout.column(&now, position)));
        let lines = LineNumbers::consecutive(n_rows, self.next_line);
        self.next_line += n_rows;
        Ok(vec![Batch::new(columns.into_iter().collect::<Result<Vec<_>>>()?, lines)])
    }
}
