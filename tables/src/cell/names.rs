//! Compares column names, ignoring case and differences in spacing.

use super::tokens::is_space;

pub(crate) fn is_same_name(one: &str, other: &str) -> bool {
    folded(one).eq(folded(other))
}

/// The normalised form of a name. Going through upper case makes `größe` equal `GRÖSSE`. A space
/// equals an underscore, because LightGBM replaces one by the other.
pub(crate) fn folded(name: &str) -> impl Iterator<Item = char> {
    let parts = name.split(is_space).filter(|part| !part.is_empty());
    let letters = parts.flat_map(|part| part.chars().chain(['_']));
    letters.flat_map(char::to_uppercase).flat_map(char::to_lowercase)
}
