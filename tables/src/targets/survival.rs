//! The bounds of survival times, from a time and an event or from two columns of bounds.

use hedgerow_core::data::{Schema, SurvivalColumns};
use hedgerow_core::{Dataset, Error, Result};

use super::complete;
use crate::cell::{quoted, truth, without_zero_fraction};
use crate::columns::{Column, Role};
use crate::reader::Request;
use crate::rows::Rows;

pub(crate) struct Times {
    columns: SurvivalColumns,
    lower: Vec<f32>,
    upper: Vec<f32>,
}

impl Times {
    /// Copies the times out of `rows`, if they have any. `names` is as for [`super::take`].
    pub(crate) fn take(
        rows: &Rows,
        columns: &[Column<'_>],
        names: &[Option<Vec<String>>],
        request: Request<'_>,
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
        let event_values = event_values(request).to_vec();
        let words = names[event].as_deref().unwrap_or_default();
        let events = events(rows, event, &columns[event], words, &event_values)?;
        let lower = complete(rows, time, &columns[time], "time")?;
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

/// Refuses values for the event that are none of the `words` in all the rows of its column.
pub(crate) fn check_event_values(
    column: &Column<'_>,
    words: &[String],
    request: Request<'_>,
) -> Result<()> {
    let values = event_values(request);
    if request.schema.is_some() || values.is_empty() || words.iter().any(|w| is_event(w, values)) {
        return Ok(());
    }
    let words: Vec<_> = words.iter().take(8).map(quoted).collect();
    let problem = format!("no row has it; {column} holds {}", words.join(", "));
    Err(Error::param("--event-value", problem))
}

fn is_event(word: &str, event_values: &[String]) -> bool {
    event_values.iter().any(|value| without_zero_fraction(value).eq_ignore_ascii_case(word))
}

/// The values that mean an event: the reader's, or else the model's.
fn event_values(request: Request<'_>) -> &[String] {
    match request.schema.and_then(Schema::survival_columns) {
        Some(SurvivalColumns::Event { event_values, .. })
            if request.options.event_values.is_empty() =>
        {
            event_values
        }
        _ => &request.options.event_values,
    }
}

/// Whether each row's event happened. `words` names the column's codes.
fn events(
    rows: &Rows,
    slot: usize,
    column: &Column<'_>,
    words: &[String],
    event_values: &[String],
) -> Result<Vec<bool>> {
    let meaning = |word: &String| match word.as_str() {
        _ if !event_values.is_empty() => Some(is_event(word, event_values)),
        "0" => Some(false),
        "1" => Some(true),
        _ => truth(word.as_bytes()),
    };
    let meanings: Vec<Option<bool>> = words.iter().map(meaning).collect();
    let event = |(row, code): (usize, f32)| {
        meanings[code as usize].ok_or_else(|| {
            let problem = format!(
                "{column} holds {}; expected 0 or 1, true or false, or yes or no, unless \
                 --event-value names the value which means that the event happened",
                quoted(&words[code as usize])
            );
            rows.error(row, problem)
        })
    };
    complete(rows, slot, column, "event")?.into_iter().enumerate().map(event).collect()
}
