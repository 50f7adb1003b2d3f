//! Builds the bounds of survival times, from a time and an event column or from two columns of
//! bounds.

use hedgerow_core::data::SurvivalColumns;
use hedgerow_core::{Dataset, Result};

use crate::cell::{parse_boolean, quoted};
use crate::infer::{ColumnPlan, ReadContext, Role};
use crate::parse::ParsedRows;

pub(crate) struct SurvivalTimes {
    columns: SurvivalColumns,
    lower: Vec<f32>,
    upper: Vec<f32>,
}

impl SurvivalTimes {
    /// Copies the survival times out of `rows`, if the table has any. `names` has each text
    /// column's levels.
    pub(crate) fn take(
        rows: &ParsedRows,
        columns: &[ColumnPlan],
        names: &[Option<Vec<String>>],
        context: ReadContext<'_>,
    ) -> Result<Option<Self>> {
        let slot = |role| columns.iter().position(|column| column.role == role);
        let name = |slot: usize| columns[slot].name.clone();
        if let (Some(lower), Some(upper)) = (slot(Role::Lower), slot(Role::Upper)) {
            let or = |slot, open: f32| {
                rows.column(slot).into_iter().map(|x| if x.is_nan() { open } else { x }).collect()
            };
            let columns = SurvivalColumns::Bounds { lower: name(lower), upper: name(upper) };
            return Ok(Some(Self {
                columns,
                lower: or(lower, 0.0),
                upper: or(upper, f32::INFINITY),
            }));
        }
        let (Some(time), Some(event)) = (slot(Role::Time), slot(Role::Event)) else {
            return Ok(None);
        };
        let event_values = context.event_values().to_vec();
        let strings = names[event].as_deref().unwrap_or_default();
        let events = events(rows, event, &columns[event], strings, context)?;
        let lower = rows.column(time);
        let upper = |(row, (&time, has_happened)): (usize, (&f32, bool))| match has_happened {
            true if time > 0.0 && time.is_finite() => Ok(time),
            false if time >= 0.0 && time.is_finite() => Ok(f32::INFINITY),
            _ => {
                Err(rows.error(row, format!("the time is {time}; expected a finite time above 0")))
            }
        };
        let upper = lower.iter().zip(events).enumerate().map(upper).collect::<Result<_>>()?;
        let columns = SurvivalColumns::Event { time: name(time), event: name(event), event_values };
        Ok(Some(Self { columns, lower, upper }))
    }

    pub(crate) fn attach(self, data: Dataset<'static>) -> Result<Dataset<'static>> {
        Ok(data.with_time_bounds(self.lower, self.upper)?.with_survival_columns(self.columns))
    }
}

/// Whether each row's event happened. `strings` has the text of each of the column's codes.
fn events(
    rows: &ParsedRows,
    slot: usize,
    column: &ColumnPlan,
    strings: &[String],
    context: ReadContext<'_>,
) -> Result<Vec<bool>> {
    let meaning = |string: &String| match string.as_str() {
        _ if !context.event_values().is_empty() => Some(context.is_event(string)),
        "0" => Some(false),
        "1" => Some(true),
        _ => parse_boolean(string.as_bytes()),
    };
    let meanings: Vec<Option<bool>> = strings.iter().map(meaning).collect();
    let event = |(row, code): (usize, f32)| {
        meanings[code as usize].ok_or_else(|| {
            let problem = format!(
                "{column} holds {}; expected 0 or 1, true or false, or yes or no, unless \
                 --event-value names the value which means that the event happened",
                quoted(&strings[code as usize])
            );
            rows.error(row, problem)
        })
    };
    rows.column(slot).into_iter().enumerate().map(event).collect()
}
