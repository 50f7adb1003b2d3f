//! Parses dates and times as numbers: a date as days since 1970, a timestamp as seconds since 1970,
//! and a time of day or a duration as seconds.

use chrono::{DateTime, Datelike, Month, NaiveDate, Weekday};
use hedgerow_core::data::{DateOrder, Unit};

use super::tokens::{is_digits, is_one_of, is_space};
use super::type_hints::{DateOrders, TypeHint};

pub(crate) const SECONDS_PER_DAY: f64 = 86_400.0;
/// Longer text cannot be a date or a time, and is rejected without being scanned.
const MAX_LEN: usize = 64;

pub(super) fn parse(
    text: &str,
    order: Option<DateOrder>,
    mut note: impl FnMut(TypeHint),
) -> Option<(f64, Unit)> {
    if text.len() > MAX_LEN {
        return None;
    }
    let Some(colon) = text.find(':') else {
        return Some((date(text, order, &mut note)?, Unit::Date));
    };
    let before = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let (clock, offset) = time(&text[before.len()..])?;
    if before.is_empty() {
        return Some((clock - offset, Unit::Time));
    }
    // A duration as pandas writes it: `2 days 01:00:00`, or `-1 days +23:00:00`.
    if let Some(days) = before
        .trim_end_matches('+')
        .strip_suffix(" days ")
        .and_then(|count| count.parse::<i32>().ok())
    {
        return Some((f64::from(days) * SECONDS_PER_DAY + (clock - offset), Unit::Time));
    }
    let day = before.strip_suffix('T').or_else(|| before.strip_suffix(" at ")).unwrap_or(before);
    let day = day.trim_end_matches(|c| is_space(c) || c == ',');
    if clock > SECONDS_PER_DAY {
        return None;
    }
    let seconds = date(day, order, &mut note)? * SECONDS_PER_DAY + (clock - offset);
    Some((seconds, Unit::Timestamp))
}

/// Formats days or seconds in ISO 8601 style, as pandas writes them to CSV.
pub(crate) fn format_time(number: f64, unit: Unit) -> String {
    let seconds = if unit == Unit::Date { number * SECONDS_PER_DAY } else { number };
    let Some(datetime) = DateTime::from_timestamp_micros((seconds * 1e6).round() as i64) else {
        return number.to_string();
    };
    match unit {
        Unit::Time if (0.0..SECONDS_PER_DAY).contains(&seconds) => datetime.time().to_string(),
        Unit::Time => number.to_string(),
        _ if seconds % SECONDS_PER_DAY == 0.0 => datetime.date_naive().to_string(),
        _ => datetime.naive_utc().to_string(),
    }
}

/// Parses a time of day. Returns its seconds, and its zone's offset from UTC in seconds.
fn time(text: &str) -> Option<(f64, f64)> {
    let len = text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len());
    let (clock, rest) = text.split_at(len);
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    let mut parts = clock.splitn(3, ':');
    let mut hours = whole(parts.next()?, 1..=4)?;
    let minutes = sixtieths(parts.next()?)?;
    let seconds = parts.next().map_or((clock.len() == len).then_some(0), sixtieths)?;
    let fraction: f64 = fast_float2::parse(["0.", fraction].concat()).ok()?;

    let rest = rest.trim_start_matches(is_space);
    let (half, zone) = rest.split_once(is_space).unwrap_or((rest, ""));
    let is_afternoon = is_one_of(half.as_bytes(), &["pm", "p.m."]);
    let has_half = is_afternoon || is_one_of(half.as_bytes(), &["am", "a.m."]);
    if has_half {
        hours = (hours <= 12).then_some(hours % 12 + 12 * u32::from(is_afternoon))?;
    }
    let offset = offset(if has_half { zone } else { rest })?;
    Some((f64::from(3600 * hours + 60 * minutes + seconds) + fraction, offset))
}

/// Parses a zone's offset from UTC, in seconds. Abbreviations such as `CST` are ambiguous, and are
/// rejected.
fn offset(zone: &str) -> Option<f64> {
    let zone = ["Z", "UTC", "GMT"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    if zone.is_empty() {
        return Some(0.0);
    }
    let digits = zone.strip_prefix(['+', '-'])?;
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() > 2 => digits.split_at_checked(2)?,
        None => (digits, "00"),
    };
    let hours = whole(hours, 1..=2).filter(|&hours| hours < 24)?;
    let seconds = f64::from(3600 * hours + 60 * sixtieths(minutes)?);
    Some(if zone.starts_with('-') { -seconds } else { seconds })
}

fn date(text: &str, order: Option<DateOrder>, note: &mut impl FnMut(TypeHint)) -> Option<f64> {
    let is_named = text.contains(char::is_alphabetic);
    let date = if is_named { named_date(text) } else { date_in_numbers(text, order, note) }?;
    const DAYS_BEFORE_1970: i32 = 719_163;
    Some((date.num_days_from_ce() - DAYS_BEFORE_1970).into())
}

fn date_in_numbers(
    text: &str,
    order: Option<DateOrder>,
    note: &mut impl FnMut(TypeHint),
) -> Option<NaiveDate> {
    let separator = text.chars().find(|c| !c.is_ascii_digit()).filter(|&c| "-/.".contains(c))?;
    let mut parts = text.splitn(3, separator).map(str::trim_start);
    let [first, second, third] = [parts.next()?, parts.next()?, parts.next()?];
    let in_order = |order| {
        let [year, month, day] = match order {
            DateOrder::DayMonthYear => [third, second, first],
            DateOrder::MonthDayYear => [third, first, second],
            DateOrder::YearMonthDay => [first, second, third],
        };
        day_of(year, whole(month, 1..=2)?, day)
    };
    if first.len() == 4 {
        return in_order(DateOrder::YearMonthDay);
    }
    // Text such as 1.2.10 is a version number and not a date.
    if separator == '.' && third.len() < 4 && text.len() < "01.02.24".len() {
        return None;
    }
    let dates = DateOrders::EACH.map(in_order);
    let orders = DateOrders::such_that(|order| dates[order as usize].is_some());
    let any = dates.into_iter().flatten().next()?;
    if orders.only().is_some() || dates.into_iter().flatten().any(|date| date != any) {
        note(TypeHint::DateOrders(orders));
        if separator == '.' {
            note(TypeHint::DottedDate);
        }
    }
    order.and_then(|order| dates[order as usize]).or(Some(any))
}

/// Parses a date with a named month: `5 Jan 2024`, `Friday, January 5th, 2024`, `05-Jan-24`,
/// `05JAN2024`, `2024-Jan-05`.
fn named_date(text: &str) -> Option<NaiveDate> {
    let runs = text.as_bytes().chunk_by(|a, b| {
        a.is_ascii_digit() && b.is_ascii_digit()
            || a.is_ascii_alphabetic() && b.is_ascii_alphabetic()
    });
    let (mut month, mut numbers) = (None, Vec::new());
    for run in runs {
        let part = str::from_utf8(run).ok()?;
        match part {
            " " | "-" | "/" | "." | "," => {}
            _ if is_digits(part) => numbers.push(part),
            _ if is_one_of(run, &["st", "nd", "rd", "th", "of"]) => {}
            _ if part.parse::<Weekday>().is_ok() => {}
            _ if month.is_some() => return None,
            _ if is_one_of(run, &["sept"]) => month = Some(Month::September),
            _ => month = Some(part.parse().ok()?),
        }
    }
    match numbers[..] {
        [year, day] if year.len() == 4 => day_of(year, month?.number_from_month(), day),
        [day, year] => day_of(year, month?.number_from_month(), day),
        _ => None,
    }
}

fn day_of(year: &str, month: u32, day: &str) -> Option<NaiveDate> {
    // A two-digit year is from 1969 to 2068, as in POSIX.
    let short = || whole(year, 2..=2).map(|year| year + if year < 69 { 2000 } else { 1900 });
    let year = whole(year, 4..=4).or_else(short)?;
    NaiveDate::from_ymd_opt(year.cast_signed(), month, whole(day, 1..=2)?)
}

fn sixtieths(text: &str) -> Option<u32> {
    whole(text, 2..=2).filter(|&count| count < 60)
}

fn whole(text: &str, lens: std::ops::RangeInclusive<usize>) -> Option<u32> {
    (lens.contains(&text.len()) && is_digits(text)).then(|| text.parse().ok())?
}
