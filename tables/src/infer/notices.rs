//! What the user is told of a table that has been read: rows and columns left out, and doubts.

use hedgerow_core::data::Unit;

use super::column::{Column, Role};
use super::plan::Plan;
use super::row_ids::{is_identifier, sign_of_row_ids};
use super::settle::trained;
use super::stats::ColumnStats;
use super::survey::Survey;
use crate::parse::Kind;

impl Plan<'_> {
    /// Gives every warning, once the plan is final.
    pub(crate) fn warn(&self, survey: &Survey) {
        let warn = |notice: String| self.request.warnings.warn(notice);
        if let Some(place) = &survey.first_unlabelled {
            warn(match survey.n_unlabelled {
                1 => format!("1 row has no label and is left out, at {place}"),
                n_rows => {
                    format!("{n_rows} rows have no label and are left out; the first is at {place}")
                }
            });
        }
        self.notices.iter().cloned().for_each(warn);
        for (slot, (column, stats)) in self.columns.iter().zip(&survey.stats).enumerate() {
            let notices = match column.kind {
                Kind::Text => [self.of_many_levels(column, stats), None, None],
                _ if column.role == Role::Identifier => continue,
                _ => [
                    self.of_other_unit(slot),
                    self.of_precision(slot, stats),
                    self.of_no_use(column, stats),
                ],
            };
            notices.into_iter().flatten().for_each(warn);
        }
        for (index, narrowing) in &survey.narrowings {
            narrowing.loss().into_iter().for_each(|loss| warn(format!("column {index} {loss}")));
        }
    }

    fn of_many_levels(&self, column: &Column, stats: &ColumnStats) -> Option<String> {
        /// Below this, rows that mostly differ say nothing about the column.
        const MANY: usize = 50;
        let (n_distinct, n_filled) = (stats.words.len(), stats.n_filled());
        let consequence = match column.role {
            Role::Identifier => format!(
                "so it is taken for an identifier and left out; {} keeps it",
                self.request.to_categorize(column)
            ),
            Role::Feature
                if column.is_inferred_text
                    && (n_distinct > MANY.max(n_filled / 2) || is_identifier(stats)) =>
            {
                format!(
                    "too many to learn from as categories; {} leaves it out",
                    self.request.to_leave_out(column)
                )
            }
            _ => return None,
        };
        Some(format!(
            "{column} is text with {n_distinct} different values in {n_filled} rows, {consequence}"
        ))
    }

    /// Of values of another kind than in training.
    fn of_other_unit(&self, slot: usize) -> Option<String> {
        let trained = trained(&self.columns, slot, self.request).and_then(|reading| reading.unit);
        let (column, unit) = (&self.columns[slot], self.notations[slot].unit);
        (self.request.schema.is_some() && unit != trained).then(|| {
            let name =
                |unit: Option<Unit>| unit.map_or("plain numbers".to_owned(), |its| its.to_string());
            let advice = match unit.xor(trained) {
                Some(Unit::Date | Unit::Timestamp) => "a spreadsheet's serial numbers will not do",
                _ => "check that they are on one scale",
            };
            format!(
                "{column} holds {}, but in training it held {}; {advice}",
                name(unit),
                name(trained)
            )
        })
    }

    /// Of values that 32-bit floats cannot tell apart.
    fn of_precision(&self, slot: usize, stats: &ColumnStats) -> Option<String> {
        let (column, narrowing) = (&self.columns[slot], &stats.narrowing);
        if self.notations[slot].unit != Some(Unit::Timestamp) {
            return narrowing.loss().map(|loss| format!("{column} {loss}"));
        }
        let [min, max] = narrowing.range().filter(|_| self.request.schema.is_none())?;
        let largest = min.abs().max(max.abs()) as f32;
        (narrowing.changed_a_whole_number() || narrowing.loss().is_some()).then(|| {
            format!(
                "{column} has dates with times, which 32-bit floats keep only to {} seconds; if less \
                 matters, give the time of day, or the time since some start, a column of its own",
                largest.next_up() - largest
            )
        })
    }

    /// Of a file's numeric feature that is empty or numbers the rows. A program has chosen its own.
    fn of_no_use(&self, column: &Column, stats: &ColumnStats) -> Option<String> {
        if column.role != Role::Feature || column.kind != Kind::Unknown || !self.request.has_flags()
        {
            return None;
        }
        let problem = match sign_of_row_ids(column, stats) {
            Some(sign) => format!("looks like a row id: it never repeats, and {sign}"),
            None if stats.n_rows > 0 && stats.n_filled() == 0 => "has no values".to_owned(),
            None => return None,
        };
        Some(format!("{column} {problem}; {} leaves it out", self.request.to_leave_out(column)))
    }
}
