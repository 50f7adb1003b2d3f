//! An amount of memory, as people write it.

use super::value::ParamValue;

/// A number of bytes, written as `65536`, `512MiB` or `1.5GB`. A bare `K`, `M`, `G` or `T` counts
/// in 1,024s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ByteSize(pub u64);

impl ParamValue for ByteSize {
    fn parse(text: &str) -> Option<Self> {
        let is_bare_prefix = text.to_ascii_lowercase().ends_with(['k', 'm', 'g', 't']);
        let text = if is_bare_prefix { &format!("{text}i") } else { text };
        parse_size::parse_size(text).ok().filter(|&bytes| bytes > 0).map(Self)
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
