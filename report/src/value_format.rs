//! Formats a feature's values and axis ticks, as dates if the feature was read from dates.

use chrono::{DateTime, Datelike, Months, NaiveDateTime, NaiveTime};
use hedgerow::Schema;
use hedgerow_core::data::Unit;
use hedgerow_core::math::MinMax;

use crate::chart::Axis;
use crate::text;

const DAY: f64 = 86_400.0;
const MONTH: f64 = 30.44 * DAY;
const MAX_TICKS: f64 = 5.0;

/// How one feature's values are displayed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ValueFormat {
    /// The seconds in one unit of a feature that counts time since 1970. `None` for plain numbers.
    seconds: Option<f64>,
    origin: f64,
}

impl ValueFormat {
    pub(crate) fn of(schema: &Schema, feature_idx: usize) -> Self {
        let reading =
            schema.feature_names().and_then(|names| schema.readings().get(&names[feature_idx]));
        let seconds = match reading.and_then(|reading| reading.unit) {
            Some(Unit::Date) => Some(DAY),
            Some(Unit::Timestamp) => Some(1.0),
            _ => None,
        };
        Self { seconds, origin: schema.origin(feature_idx) as f64 }
    }

    /// A stored value as it was given, with the feature's origin added back.
    pub(crate) fn given(self, value: f32) -> f64 {
        f64::from(value) + self.origin
    }

    pub(crate) fn show(self, value: f32) -> String {
        let given = self.given(value);
        match self.datetime(given) {
            Some(datetime) => format_datetime(datetime),
            None if self.origin == 0.0 || value.is_infinite() => text::exact(value),
            None => text::with_minus(&given.to_string()),
        }
    }

    /// An axis with ticks at the starts of years, months, days, minutes or seconds, for a range of
    /// [given](Self::given) values. `None` if they are not dates.
    pub(crate) fn axis(self, range: [f64; 2]) -> Option<Axis> {
        let (seconds, first, last) =
            (self.seconds?, self.datetime(range[0])?, self.datetime(range[1])?);
        let least_step = (range[1] - range[0]) * seconds / MAX_TICKS;
        let value = |datetime: NaiveDateTime| datetime.and_utc().timestamp() as f64 / seconds;
        let mut ticks = Vec::new();
        if least_step < MONTH / 2.0 {
            let steps =
                [1.0, 10.0, 60.0, 600.0, 3600.0, DAY / 4.0, DAY, 2.0 * DAY, 7.0 * DAY, 16.0 * DAY];
            let step =
                steps.into_iter().find(|&step| step >= least_step.larger(seconds))? / seconds;
            for multiple in (range[0] / step).ceil() as i64..=(range[1] / step).floor() as i64 {
                ticks.push((
                    multiple as f64 * step,
                    format_datetime(self.datetime(multiple as f64 * step)?),
                ));
            }
        } else {
            let steps = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200];
            let step = steps.into_iter().find(|&months| f64::from(months) * MONTH >= least_step)?;
            let year = first.year() - first.year().rem_euclid(step.max(12) as i32 / 12);
            let mut tick = first.date().with_ordinal(1)?.with_year(year)?.and_time(NaiveTime::MIN);
            while tick <= last {
                let month = if step < 12 { format!("-{:02}", tick.month()) } else { String::new() };
                ticks.extend(
                    (tick >= first).then(|| (value(tick), format!("{}{month}", tick.year()))),
                );
                tick = tick.checked_add_months(Months::new(step))?;
            }
        }
        (!ticks.is_empty()).then(|| Axis::spanning(range).with_ticks(ticks))
    }

    fn datetime(self, value: f64) -> Option<NaiveDateTime> {
        // An infinite value saturates, and is then out of range.
        let seconds = value * self.seconds?;
        let millis =
            if self.origin == 0.0 { seconds.round() * 1e3 } else { (seconds * 1e3).round() };
        Some(DateTime::from_timestamp_millis(millis as i64)?.naive_utc())
    }
}

fn format_datetime(datetime: NaiveDateTime) -> String {
    if datetime.time() == NaiveTime::MIN {
        datetime.date().to_string()
    } else {
        datetime.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_is_added_back() {
        let [time, number] =
            [Some(1.0), None].map(|seconds| ValueFormat { seconds, origin: 1.7e9 });
        assert_eq!([time.show(1.25), number.show(1.0)], ["2023-11-14 22:13:21.250", "1700000001"]);
    }

    #[test]
    fn days_and_seconds_are_dates_again() {
        let [days, seconds] =
            [DAY, 1.0].map(|seconds| ValueFormat { seconds: Some(seconds), origin: 0.0 });
        assert_eq!([19_723.0, 1e30].map(|x| days.show(x)), ["2024-01-01", "1e30"]);
        assert_eq!(seconds.show(90_000.0), "1970-01-02 01:00:00");
        assert_eq!(days.axis([18_300.0, 19_723.0]).unwrap().labels(), "2021 2022 2023 2024");
        assert_eq!(days.axis([19_700.0, 19_800.0]).unwrap().labels(), "2024-01 2024-02 2024-03");
        assert_eq!(
            seconds.axis([1.0, 3.0 * DAY]).unwrap().labels(),
            "1970-01-02 1970-01-03 1970-01-04"
        );
    }
}
