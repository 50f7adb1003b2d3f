//! Helpers for the text of messages.

/// The name that `typed` is most likely a misspelling of, or `None` if none of `names` is close.
pub fn closest_name<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const NEAR: f64 = 0.5;
    let typed = typed.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let edits = strsim::normalized_damerau_levenshtein(&typed, &name);
        // "logistic" is far from "binary:logistic" in edits, yet plainly means it.
        if typed.len() > 2 && name.contains(&typed) { NEAR + edits / 2.0 } else { edits }
    };
    let scored = names.into_iter().map(|name| (likeness(name), name));
    let best = scored.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)))?;
    (best.0 >= NEAR).then_some(best.1)
}

/// A user's text as a message shows it: quoted, escaped and cut short.
pub fn quoted(text: impl AsRef<[u8]>) -> String {
    const MAX_LEN: usize = 60;
    let text = text.as_ref();
    let shown = String::from_utf8_lossy(&text[..text.len().min(MAX_LEN)]);
    format!("{shown:?}{}", if text.len() > MAX_LEN { "…" } else { "" })
}

/// Formats a metric's value to five decimals, or in scientific notation if it is very large or
/// small.
pub fn format_score(value: f64) -> String {
    let is_extreme = value != 0.0 && !(1e-3..1e9).contains(&value.abs());
    if is_extreme { format!("{value:.4e}") } else { format!("{value:.5}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_near_names_are_offered() {
        let names = ["max_depth", "max_bin", "binary:logistic"];
        assert_eq!(closest_name("max_dpeth", names), Some("max_depth"));
        assert_eq!(closest_name("logistic", names), Some("binary:logistic"));
        assert_eq!(closest_name("colour", names), None);
    }
}
