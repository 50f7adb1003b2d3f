//! What some rows of a table held, in a size that does not grow with their numbers.

use hedgerow_core::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Summary;
use crate::columns::Column;
use crate::reader::Request;
use crate::rows::{Places, Rows};

/// Surveys are merged in the order of their rows: batch after batch, and worker after worker.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Survey {
    n_rows: usize,
    pub(crate) summaries: Vec<Summary>,
    /// Only of the rows that the summaries quote.
    pub(super) places: Places,
    /// Those of the files that are delimited text, each once.
    pub(super) delimiters: Vec<u8>,
}

impl Survey {
    pub(crate) fn of(rows: &Rows, columns: &[Column<'_>]) -> Self {
        let summary = |(slot, column)| Summary::of_column(rows, slot, column);
        let summaries: Vec<_> = columns.par_iter().enumerate().map(summary).collect();
        let places = rows.places.only(summaries.iter().flat_map(Summary::quoted_rows));
        Self { n_rows: rows.n_rows, summaries, places, delimiters: Vec::new() }
    }

    pub(crate) fn delimited_by(mut self, delimiters: impl IntoIterator<Item = u8>) -> Self {
        self.delimiters.extend(delimiters);
        self.delimiters.sort_unstable();
        self.delimiters.dedup();
        self
    }

    pub(crate) fn followed_by(mut self, later: Self) -> Self {
        let pairs = self.summaries.into_iter().zip(later.summaries);
        self.summaries = pairs.map(|(own, later)| own.followed_by(later)).collect();
        self.places.append(later.places, self.n_rows);
        self.places = self.places.only(self.summaries.iter().flat_map(Summary::quoted_rows));
        self.n_rows += later.n_rows;
        self.delimited_by(later.delimiters)
    }

    /// The survey of all workers' rows. They must call this together.
    pub(crate) fn of_all_workers(self, request: Request<'_>) -> Result<Self> {
        Ok(request.exchange(self)?.into_iter().reduce(Self::followed_by).unwrap_or_default())
    }
}
