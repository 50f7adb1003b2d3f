//! Formats numbers and names for dumps.

use hedgerow_core::data::Schema;

/// Enough significant digits to tell any two `f32`s apart.
const FULL_DIGITS: usize = 9;
/// Thresholds from this size up use the shortest digits, since nine would add spurious ones.
const HUGE: f32 = 1e9;

/// A number as C's `%.9g` writes it.
pub(super) fn full(value: f32) -> String {
    significant(value, FULL_DIGITS)
}

/// A number as C's `%g` writes it.
pub(super) fn short(value: f32) -> String {
    significant(value, 6)
}

/// Formats a threshold, rounded up if the feature `is_whole`.
///
/// A huge threshold gets the shortest digits that parse back to it. So one at the value 3e10 is
/// `3e+10`, and not `3.0000001e+10`, which would suggest that 3e10 is below it.
fn threshold(value: f32, is_whole: bool) -> String {
    // Adding zero turns the -0 that -0.5 rounds up to into 0.
    let value = if is_whole { value.ceil() + 0.0 } else { value };
    match (value.abs() >= HUGE, is_whole) {
        (false, _) => full(value),
        (true, true) => value.to_string(),
        (true, false) => format!("{value:e}").split_once('e').map_or_else(
            || full(value),
            |(mantissa, exponent)| format!("{mantissa}e+{exponent:0>2}"),
        ),
    }
}

/// Formats a threshold that is counted from a feature's `origin`, as a value of that feature.
pub(super) fn threshold_from(origin: i64, value: f32, is_whole: bool) -> String {
    if origin == 0 || !value.is_finite() {
        return threshold(value, is_whole);
    }
    (origin as f64 + f64::from(if is_whole { value.ceil() } else { value })).to_string()
}

/// Formats a leaf's value, or the list of a vector leaf's values.
pub(super) fn leaf(values: &[f32]) -> String {
    match values {
        &[value] => full(value),
        _ => format!("[{}]", joined(values.iter().copied().map(full), ", ")),
    }
}

/// A linear model's formatted biases, and its weights ordered by feature and then by output.
///
/// Any origins go into the biases, so that the weights apply to the values as they were given. The
/// two then nearly cancel, and need all their digits.
pub(super) fn biases_and_weights(
    coefficients: &[Vec<f32>],
    schema: &Schema,
) -> [impl Iterator<Item = String>; 2] {
    let (n_features, origins) = (schema.n_features(), schema.origins());
    let number = move |idx: usize, beta: &[f32]| {
        if idx == n_features && !origins.is_empty() {
            let shifts = origins.iter().map(|(&idx, &origin)| f64::from(beta[idx]) * origin as f64);
            (f64::from(beta[idx]) - shifts.sum::<f64>()).to_string()
        } else if origins.contains_key(&idx) {
            f64::from(beta[idx]).to_string()
        } else {
            short(beta[idx])
        }
    };
    let of_feature = move |idx| coefficients.iter().map(move |beta| number(idx, beta));
    [n_features..n_features + 1, 0..n_features].map(|features| features.flat_map(of_feature))
}

fn significant(value: f32, n_digits: usize) -> String {
    let scientific = format!("{value:.*e}", n_digits - 1);
    let parts = scientific.split_once('e').and_then(|(m, e)| Some((m, e.parse::<i32>().ok()?)));
    let Some((mantissa, exponent)) = parts else { return scientific.to_lowercase() };
    if (-4..n_digits as i32).contains(&exponent) {
        let n_decimals = (n_digits as i32 - 1 - exponent) as usize;
        without_trailing_zeros(&format!("{value:.n_decimals$}")).to_owned()
    } else {
        format!("{}e{exponent:+03}", without_trailing_zeros(mantissa))
    }
}

fn without_trailing_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}

/// Escapes the characters of a name that would break a line, control a terminal or reorder text.
pub(super) fn visible(name: &str) -> String {
    let mut shown = String::with_capacity(name.len());
    for c in name.chars() {
        let rearranges_text = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match c {
            '\n' => shown.push_str("\\n"),
            '\t' => shown.push_str("\\t"),
            _ if c.is_control() || rearranges_text => shown += &format!("\\u{:04x}", u32::from(c)),
            _ => shown.push(c),
        }
    }
    shown
}

/// A name as it stands between the quotes of a JSON string.
pub(super) fn escaped(name: &str) -> String {
    visible(&name.replace('\\', "\\\\").replace('"', "\\\""))
}

/// A name as a JSON string.
pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", escaped(name))
}

pub(super) fn joined(mut items: impl Iterator<Item = String>, separator: &str) -> String {
    let first = items.next().unwrap_or_default();
    items.fold(first, |all, item| all + separator + &item)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_printf_writes_them() {
        let cases = [
            (0.0, "0", "0"),
            (-300.0, "-300", "-300"),
            (0.1, "0.100000001", "0.1"),
            (1e-4, "9.99999975e-05", "0.0001"),
            (999_999.5, "999999.5", "1e+06"),
            (123_456_792.0, "123456792", "1.23457e+08"),
            (1e10, "1e+10", "1e+10"),
            (1e-45, "1.40129846e-45", "1.4013e-45"),
            (f32::NEG_INFINITY, "-inf", "-inf"),
            (f32::NAN, "nan", "nan"),
        ];
        for (value, nine_digits, six_digits) in cases {
            assert_eq!([full(value), short(value)], [nine_digits, six_digits]);
        }
    }

    #[test]
    fn thresholds_read_back_as_themselves() {
        let values = (0..u32::MAX).step_by(400_009).map(f32::from_bits).filter(|x| !x.is_nan());
        for value in values.chain([f32::INFINITY, f32::MAX, HUGE]) {
            assert_eq!(threshold(value, false).parse(), Ok(value));
            assert_eq!(threshold(value, true).parse(), Ok(value.ceil()));
        }
        assert_eq!([threshold(3e10, false), threshold(-1e9, false)], ["3e+10", "-1e+09"]);
        assert_eq!([threshold(3e10, true), threshold(-0.5, true)], ["30000000000", "0"]);
    }
}
