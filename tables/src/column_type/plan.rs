//! How a table's columns are to be read. Workers that have one survey come to one plan.

use std::collections::BTreeMap;

use hedgerow_core::data::{Reading, Unit};
use hedgerow_core::{Dataset, Result, Warnings};

use super::categories::names;
use super::row_ids::warn_of_row_ids;
use super::settle::{readings, settle, warn_of_other_units};
use super::text::is_text;
use super::{Summary, Survey, misfit};
use crate::cell::Notation;
use crate::columns::{Column, Role};
use crate::piece::Kind;
use crate::reader::Request;
use crate::targets::check_event_values;

pub(crate) struct Plan<'a> {
    pub(crate) request: Request<'a>,
    pub(crate) columns: Vec<Column<'a>>,
    pub(crate) notations: Vec<Notation>,
    /// What a model is to remember of each column, by name.
    readings: BTreeMap<String, Reading>,
}

/// What a survey changed in a plan.
#[derive(Default)]
pub(crate) struct Revision {
    /// The slots of the columns that have other values now, ascending.
    pub(crate) misread: Vec<usize>,
    /// Whether some column has words that the model lacks, whose codes only now are known.
    pub(crate) has_new_names: bool,
}

impl<'a> Plan<'a> {
    /// The plan before any row is seen. It suits a table of plain numbers and words.
    pub(crate) fn new(columns: Vec<Column<'a>>, request: Request<'a>) -> Self {
        let notations = settle(&columns, &vec![Summary::default(); columns.len()], &[], request);
        let readings = request.schema.map(|schema| schema.readings().clone()).unwrap_or_default();
        Self { request, columns, notations, readings }
    }

    /// Settles each column, given the survey of all rows as the new plan read them.
    pub(crate) fn revise(&mut self, survey: &Survey) -> Result<Revision> {
        let mut revision = Revision::default();
        // For prediction, each file has settled its own notations, as it would in batches.
        if self.request.needs_labels() {
            revision.misread = self.settle_columns(survey)?;
        }
        for (column, summary) in self.columns.iter_mut().zip(&survey.summaries) {
            let words = summary.words.iter().map(|word| &**word);
            if column.role == Role::Event && summary.n_rows > 0 {
                check_event_values(column, &names(column, words)?, self.request)?;
            } else if !column.known.is_empty() {
                let names = names(column, words)?;
                revision.has_new_names |= names.len() > column.known.len();
                column.known = names.into();
            }
        }
        Ok(revision)
    }

    /// Marks the columns of text as such, and finds the notations of the others. Returns the slots
    /// of those that were misread.
    fn settle_columns(&mut self, survey: &Survey) -> Result<Vec<usize>> {
        let Self { request, columns, .. } = self;
        let mut numeric = vec![Summary::default(); columns.len()];
        for (slot, (column, summary)) in columns.iter_mut().zip(&survey.summaries).enumerate() {
            if is_text(column, summary, &survey.places, &request.options.warnings)? {
                column.kind = Kind::Text;
            } else {
                numeric[slot] = summary.clone();
            }
        }
        let settled = settle(columns, &numeric, &survey.delimiters, *request);
        warn_of_other_units(columns, &settled, *request);
        let is_misread = |&slot: &usize| match columns[slot].kind {
            Kind::Text => survey.summaries[slot].misreads_text(),
            _ => !settled[slot].reads_as(&self.notations[slot], &numeric[slot].clues),
        };
        let misread = (0..columns.len()).filter(is_misread).collect();
        if request.schema.is_none() {
            let names = columns.iter().map(|column| column.name.clone());
            self.readings = names.zip(readings(&numeric, &settled)).collect();
        }
        self.notations = settled;
        Ok(misread)
    }

    /// Refuses cells that do not fit, and warns of doubtful columns, given the survey of all rows
    /// as the revised plan reads them. Rows for prediction go through `check_pieces` instead.
    pub(crate) fn judge(&self, survey: &Survey) -> Result<()> {
        let warnings = &self.request.options.warnings;
        let all = self.columns.iter().zip(&survey.summaries).zip(&self.notations);
        let numeric = all.filter(|((column, _), _)| column.kind != Kind::Text);
        for ((column, summary), notation) in numeric.clone() {
            if self.request.needs_labels() {
                misfit::check(column, summary, notation, &|row| survey.places.name(row))?;
            }
            let is_timestamp = [notation.unit, summary.unit()].contains(&Some(Unit::Timestamp));
            if let Some(loss) = summary.narrowing.loss().filter(|_| !is_timestamp) {
                warnings.warn(format!("{column} {loss}"));
            }
        }
        for ((column, summary), _) in numeric.filter(|_| self.request.schema.is_none()) {
            warn_of_lost_seconds(column, summary, warnings);
            if column.role == Role::Feature {
                warn_of_row_ids(column, summary, warnings);
                if summary.n_rows > 0 && summary.n_numbers + summary.n_answers == 0 {
                    let argument = column.argument();
                    warnings
                        .warn(format!("{column} has no values; --ignore {argument} leaves it out"));
                }
            }
        }
        Ok(())
    }

    /// Records in `data` how its columns were read.
    pub(crate) fn record(self, data: Dataset<'static>) -> Dataset<'static> {
        self.readings.into_iter().fold(data, |data, (name, own)| data.with_reading(name, own))
    }
}

/// Warns that training cannot tell a column's timestamps apart to the second, if it cannot.
fn warn_of_lost_seconds(column: &Column<'_>, summary: &Summary, warnings: &Warnings) {
    let Some(range) = summary.narrowing.range() else { return };
    let largest = range[0].abs().max(range[1].abs()) as f32;
    let is_lossy = summary.narrowing.changed_a_whole_number() || summary.narrowing.loss().is_some();
    if summary.unit() == Some(Unit::Timestamp) && is_lossy {
        warnings.warn(format!(
            "{column} has dates with times, which 32-bit floats keep only to {} seconds; if less \
             matters, give the time of day, or the time since some start, a column of its own",
            largest.next_up() - largest
        ));
    }
}
