//! The warnings about a table that has been read: dropped rows and columns, and suspicious columns.

use hedgerow_core::data::Unit;
use hedgerow_core::math::MinMax;

use super::column::{ColumnPlan, Role};
use super::column_stats::ColumnStats;
use super::notations::trained;
use super::plan::Plan;
use super::row_ids::{is_identifier, sign_of_row_ids};
use super::table_stats::TableStats;
use crate::options::Purpose;
use crate::parse::{ColumnKind, origin_for};

impl Plan<'_> {
    /// Emits every warning. Call it once the plan is final.
    pub(crate) fn warn(&self, table_stats: &TableStats) {
        let warn = |warning: String| self.context.warnings.warn(warning);
        if let Some(location) = &table_stats.first_unlabelled {
            warn(match table_stats.n_unlabelled {
                1 => format!("1 row has no label and is left out, at {location}"),
                n_rows => {
                    format!(
                        "{n_rows} rows have no label and are left out; the first is at {location}"
                    )
                }
            });
        }
        self.pending_warnings.iter().cloned().for_each(warn);
        for (slot, (column, stats)) in self.columns.iter().zip(&table_stats.columns).enumerate() {
            let warnings = match column.kind {
                ColumnKind::Text => [self.many_levels_warning(column, stats), None, None],
                _ if column.role == Role::Identifier => continue,
                _ => [
                    self.unit_warning(slot),
                    self.precision_warning(slot, stats),
                    self.useless_column_warning(column, stats),
                ],
            };
            warnings.into_iter().flatten().for_each(warn);
        }
        for (index, narrowing) in &table_stats.narrowings {
            narrowing.loss().into_iter().for_each(|loss| warn(format!("column {index} {loss}")));
        }
    }

    /// Warns of a text column in which most rows have different values.
    fn many_levels_warning(&self, column: &ColumnPlan, stats: &ColumnStats) -> Option<String> {
        /// With fewer distinct values than this, a high share of them means little.
        const MANY: usize = 50;
        let (n_distinct, n_filled) = (stats.strings.len(), stats.n_filled());
        let consequence = match column.role {
            Role::Identifier => format!(
                "so it is taken for an identifier and left out; {} keeps it",
                self.context.to_categorize(column)
            ),
            Role::Feature
                if column.is_inferred_text
                    && (n_distinct > MANY.max(n_filled / 2) || is_identifier(stats)) =>
            {
                format!(
                    "too many to learn from as categories; {} leaves it out",
                    self.context.to_leave_out(column)
                )
            }
            _ => return None,
        };
        Some(format!(
            "{column} is text with {n_distinct} different values in {n_filled} rows, {consequence}"
        ))
    }

    /// Warns of a column whose unit differs from that in training.
    fn unit_warning(&self, slot: usize) -> Option<String> {
        let trained = trained(&self.columns, slot, self.context).and_then(|reading| reading.unit);
        let (column, unit) = (&self.columns[slot], self.notations[slot].unit);
        (self.context.schema.is_some() && unit != trained).then(|| {
            let name = |unit: Option<Unit>| {
                unit.map_or("plain numbers".to_owned(), |unit| unit.to_string())
            };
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

    /// Warns of values that 32-bit floats cannot tell apart.
    fn precision_warning(&self, slot: usize, stats: &ColumnStats) -> Option<String> {
        let (column, narrowing, context) = (&self.columns[slot], &stats.narrowing, self.context);
        let (is_feature, is_new) = (column.role == Role::Feature, context.schema.is_none());
        let (fits, are_merged) = (origin_for(narrowing).is_some(), stats.large.are_merged);
        let is_rounded = narrowing.changed_a_whole_number();
        // In a range that fits, every merge of large values is found, so rounding alone is no loss.
        if is_feature && !are_merged && (column.origin != 0 || (fits && is_rounded)) {
            return None;
        }
        let is_timestamp = self.notations[slot].unit == Some(Unit::Timestamp);
        if let Some(loss) = narrowing.loss().filter(|_| column.origin == 0 && !is_timestamp) {
            return Some(format!("{column} {loss}"));
        }
        let is_lost = match is_new {
            true if is_timestamp => is_rounded || narrowing.loss().is_some(),
            true => is_feature && is_rounded && are_merged,
            // Training further cannot give a model another origin.
            false => {
                let may_train = context.purpose == Some(Purpose::Evaluation);
                may_train && is_feature && are_merged && (fits || column.origin != 0)
            }
        };
        let ends = narrowing.range().filter(|_| is_lost)?;
        let [low, high] = ends.map(|end| (end - column.origin as f64).abs() as f32);
        let step = low.larger(high).next_up() - low.larger(high);
        Some(match is_timestamp {
            true => format!(
                "{column} has dates with times, which 32-bit floats keep only to {step} seconds; if \
                 less matters, give the time of day, or the time since some start, a column of its own"
            ),
            false => format!(
                "{column} has values that 32-bit floats keep only to the nearest {step}, which merges \
                 some; if less matters, give its last digits a column of their own"
            ),
        })
    }

    /// Warns of a numeric feature that is empty or looks like a row id. Only files get this
    /// warning, since the caller chose a frame's columns.
    fn useless_column_warning(&self, column: &ColumnPlan, stats: &ColumnStats) -> Option<String> {
        if column.role != Role::Feature
            || column.kind != ColumnKind::Unknown
            || !self.context.has_flags()
        {
            return None;
        }
        let problem = match sign_of_row_ids(column, stats) {
            Some(sign) => format!("looks like a row id: it never repeats, and {sign}"),
            None if stats.n_rows > 0 && stats.n_filled() == 0 => "has no values".to_owned(),
            None => return None,
        };
        Some(format!("{column} {problem}; {} leaves it out", self.context.to_leave_out(column)))
    }
}
