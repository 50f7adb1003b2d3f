//! An amount of memory, as people write it.

use super::ParamValue;

/// A number of bytes, written as `65536`, `512MiB` or `1.5GB`. A bare `K`, `M`, `G` or `T` counts
/// in 1,024s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ByteSize(pub u64);

impl ParamValue for ByteSize {
    fn parse(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        let number = text.trim_end_matches(char::is_alphabetic);
        let unit = &text[number.len()..];
        let power = ["k", "m", "g", "t"].iter().position(|prefix| unit.starts_with(prefix));
        let unit_bytes = match (power, unit.get(1..)) {
            (None, _) if matches!(unit, "" | "b") => 1,
            (Some(power), Some("" | "ib")) => 1024u64.pow(power as u32 + 1),
            (Some(power), Some("b")) => 1000u64.pow(power as u32 + 1),
            _ => return None,
        };
        let bytes = number.trim().parse::<f64>().ok()? * unit_bytes as f64;
        (bytes >= 1.0).then_some(Self(bytes as u64))
    }

    fn expected() -> String {
        "a size such as 512MiB or 8GB".to_owned()
    }

    fn show(&self) -> String {
        let power = (self.0.trailing_zeros() / 10).min(4);
        let unit = ["", "KiB", "MiB", "GiB", "TiB"][power as usize];
        format!("{}{unit}", self.0 >> (10 * power))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_parse_and_show() {
        for (text, bytes) in
            [("1e3", 1000), ("7 B", 7), ("2k", 2048), ("1.5GB", 1_500_000_000), ("3MiB", 3 << 20)]
        {
            assert_eq!(ByteSize::parse(text), Some(ByteSize(bytes)), "{text}");
            assert_eq!(ByteSize::parse(&ByteSize(bytes).show()), Some(ByteSize(bytes)));
        }
        for text in ["", "0", "-1G", "GB", "inf", "nan", "2 apples", "1é"] {
            assert_eq!(ByteSize::parse(text), None, "{text}");
        }
    }
}
