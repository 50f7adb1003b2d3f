//! Compares columns' names as people do: whatever their case, and the spaces in and round them.

use super::words::is_space;

pub(crate) fn is_same_name(one: &str, other: &str) -> bool {
    folded(one).eq(folded(other))
}

/// Through upper case, so that `größe` is `GRÖSSE`. An underscore is a space, as LightGBM has it.
pub(crate) fn folded(name: &str) -> impl Iterator<Item = char> {
    let words = name.split(is_space).filter(|word| !word.is_empty());
    let letters = words.flat_map(|word| word.chars().chain(['_']));
    letters.flat_map(char::to_uppercase).flat_map(char::to_lowercase)
}
