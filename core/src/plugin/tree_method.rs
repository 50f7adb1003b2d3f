//! The registry of `tree_method` values, each of which stands for a chain of tree updaters.

use super::registry::not_found;
use crate::Result;

/// A value of the `tree_method` parameter. Define one with
/// [`register_tree_method!`](crate::register_tree_method).
#[derive(Debug)]
pub struct TreeMethod {
    pub(super) name: &'static str,
    pub(super) updaters: &'static [&'static str],
}

inventory::collect!(TreeMethod);

impl TreeMethod {
    pub(super) const PARAM: &'static str = "tree_method";

    #[doc(hidden)]
    pub const fn new(name: &'static str, updaters: &'static [&'static str]) -> Self {
        Self { name, updaters }
    }

    /// The names of the updaters that the method `name` stands for.
    pub fn updaters(name: &str) -> Result<&'static [&'static str]> {
        let method = Self::all().find(|method| method.name == name);
        let error = || not_found(Self::PARAM, "tree method", name, Self::all().map(|m| m.name));
        Ok(method.ok_or_else(error)?.updaters)
    }

    pub(super) fn all() -> impl Iterator<Item = &'static Self> {
        inventory::iter::<Self>.into_iter()
    }
}

/// Makes a value of `tree_method` stand for a chain of updaters:
/// `register_tree_method!("exact", ["grow_colmaker", "prune"]);`.
#[macro_export]
macro_rules! register_tree_method {
    ($name:literal, $updaters:expr) => {
        $crate::__private::inventory::submit! {
            $crate::plugin::TreeMethod::new($name, &$updaters)
        }
    };
}
