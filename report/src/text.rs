//! Formats names and numbers for display.

/// The longest name that the page holds, in characters.
const MAX_NAME_LEN: usize = 64;
/// The font size of a chart's text, in pixels. It must match the style sheet.
const FONT_SIZE: f64 = 12.0;

/// The characters of `text`, with control and bidirectional formatting characters escaped.
pub(crate) fn visible(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(|c| {
        let is_mark = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}');
        let reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let escape = (c.is_control() || is_mark || reorders).then(|| c.escape_default());
        escape.clone().into_iter().flatten().chain(escape.is_none().then_some(c))
    })
}

/// A name from the data, shortened to `MAX_NAME_LEN` characters.
pub(crate) fn name(text: &str) -> String {
    shortened(text, MAX_NAME_LEN as f64, |_| 1.0)
}

/// `text`, shortened to fit `room` pixels of a chart.
pub(crate) fn fitted(text: &str, room: f64) -> String {
    shortened(text, room, char_width)
}

/// Shortens `text` by cutting out its middle, since long names tend to differ at their ends.
fn shortened(text: &str, room: f64, size: impl Fn(char) -> f64) -> String {
    let chars: Vec<char> = visible(text).collect();
    if chars.iter().map(|&c| size(c)).sum::<f64>() <= room {
        return chars.into_iter().collect();
    }
    let n_within = |chars: &mut dyn Iterator<Item = &char>, share: f64| {
        let mut left = share * (room - size('…'));
        let fits = |&&c: &&char| {
            left -= size(c);
            left >= 0.0
        };
        chars.take_while(fits).count()
    };
    let (n_first, n_last) =
        (n_within(&mut chars.iter(), 0.6), n_within(&mut chars.iter().rev(), 0.4));
    chars[..n_first].iter().chain(&['…']).chain(&chars[chars.len() - n_last..]).collect()
}

/// Estimates the width of `text` in pixels. The font is unknown, so the estimate errs high.
pub(crate) fn width(text: &str) -> f64 {
    visible(text).map(char_width).sum()
}

fn char_width(c: char) -> f64 {
    FONT_SIZE
        * match c {
            'i' | 'j' | 'l' | 'f' | 't' | 'r' | 'I' | '.' | ',' | ':' | ' ' | '(' | ')' => 0.34,
            'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.92,
            '…' | '\u{2e80}'.. => 1.05,
            _ if c.is_uppercase() => 0.74,
            _ => 0.59,
        }
}

/// The decimal exponent of a finite number.
pub(crate) fn exponent(value: f64) -> i32 {
    format!("{value:e}").split_once('e').and_then(|(_, power)| power.parse().ok()).unwrap_or(0)
}

/// Formats a number to about four significant digits.
pub(crate) fn number(value: f64) -> String {
    to_digits(value, 4)
}

pub(crate) fn to_digits(value: f64, n_digits: usize) -> String {
    let text = match value.abs() {
        0.0 => "0".to_owned(),
        f64::INFINITY => if value > 0.0 { "∞" } else { "-∞" }.to_owned(),
        size if size.is_nan() => "undefined".to_owned(),
        1e-3..1e7 => format!("{value:.*}", (n_digits as i32 - 1 - exponent(value)).max(0) as usize),
        _ => format!("{value:.*e}", n_digits - 1),
    };
    with_minus(&text)
}

/// Formats an `f32` with the shortest digits that identify it.
pub(crate) fn exact(value: f32) -> String {
    match value.abs() {
        0.0 | 1e-4..1e12 => with_minus(&value.to_string()),
        f32::INFINITY => number(value.into()),
        _ => with_minus(&format!("{value:e}")),
    }
}

pub(crate) fn with_minus(number: &str) -> String {
    number.replace('-', "−")
}

pub(crate) fn percent(share: f64) -> String {
    match share {
        _ if share.is_nan() => number(share),
        _ if share > 0.0 && share < 0.0005 => "<0.1%".to_owned(),
        _ => format!("{:.1}%", 100.0 * share),
    }
}

/// Formats a count with thousands separators.
pub(crate) fn count(count: usize) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}

/// Formats a sum of weights, as a count if it is a whole number.
pub(crate) fn amount(weight: f64) -> String {
    if weight.fract() == 0.0 && weight < 1e7 {
        count(weight as usize)
    } else {
        to_digits(weight, 3)
    }
}

/// A count and its noun: "1 row", "2 rows".
pub(crate) fn counted(n_items: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(n_items), if n_items == 1 { "" } else { "s" })
}

/// Joins the first `limit` items with commas, and says how many more there are.
pub(crate) fn listed(items: impl ExactSizeIterator<Item = String>, limit: usize) -> String {
    let n_more = items.len().saturating_sub(limit);
    let shown = items.take(limit).collect::<Vec<_>>().join(", ");
    if n_more == 0 { shown } else { format!("{shown} and {} more", count(n_more)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_keep_both_ends() {
        let long = format!("größe{}_7", "W".repeat(100_000));
        assert!(name(&long).chars().count() <= MAX_NAME_LEN);
        let short = fitted(&long, 100.0);
        assert!(short.starts_with("größe") && short.ends_with("_7") && width(&short) <= 100.0);
        assert_eq!(fitted("age", 100.0), "age");
        assert_eq!(fitted("age", 0.0), "…");
    }

    #[test]
    fn numbers_of_any_size_are_short() {
        let values = [0.0, -0.012345, 1234.56, 1e30, f64::NEG_INFINITY, f64::NAN];
        assert_eq!(values.map(number), ["0", "−0.01235", "1235", "1.000e30", "−∞", "undefined"]);
        assert_eq!([20_180_132.0, 3e38].map(exact), ["20180132", "3e38"]);
        assert_eq!([7, 1_002_003].map(count), ["7", "1,002,003"]);
    }
}
