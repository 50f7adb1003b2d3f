//! The `ParamSet` trait, and the help that it generates.

use super::reader::ParamReader;
use crate::Result;

/// A struct whose fields are parameters. Derive it; that also gives it `Default`.
///
/// The first paragraph of each doc comment is the help that users see. A field takes
/// `#[param(..)]` with any of:
///
/// | Attribute | Meaning |
/// |---|---|
/// | `default = VALUE` | The value when none is given; otherwise the type's own default |
/// | `min`, `max`, `above`, `below` `= NUMBER` | Its range. NaN and infinities never pass |
/// | `name = "x"`, `alias = "y"` | Its name if not the field's, and other spellings |
/// | `value_name = "X"` | What a command line's help calls its value |
/// | `incidental` | The model does not depend on it, so a resumed job may give it another value |
/// | `flatten` | The field is another `ParamSet`, whose parameters join these |
/// | `skip` | The field is not a parameter |
///
/// ```
/// use hedgerow_core::params::{ParamReader, ParamSet};
/// use hedgerow_core::{Params, Warnings};
///
/// /// A loss that is quadratic near zero and linear beyond.
/// #[derive(ParamSet)]
/// struct Huber {
///     /// The residual at which the loss turns linear.
///     #[param(default = 1.0, above = 0)]
///     huber_slope: f32,
/// }
///
/// let reader = ParamReader::new(Params::new().set("huber_slope", 2), Warnings::default());
/// assert_eq!(reader.read::<Huber>()?.huber_slope, 2.0);
/// # Ok::<(), hedgerow_core::Error>(())
/// ```
pub trait ParamSet: Default {
    /// The first paragraph of the struct's doc comment.
    const DOC: &'static str;

    /// Appends each parameter's help, with this value's fields as the defaults.
    fn describe(&self, docs: &mut Vec<ParamDoc>);

    /// Overwrites the fields for which `reader` has a value.
    fn apply(&mut self, reader: &ParamReader) -> Result<()>;

    /// Checks the ranges of a value that came from elsewhere, such as a model file.
    fn check(&self) -> Result<()>;

    /// The help for every parameter.
    fn docs() -> Vec<ParamDoc> {
        let mut docs = Vec::new();
        Self::default().describe(&mut docs);
        docs
    }
}

impl ParamReader {
    /// Reads and checks one set of parameters.
    pub fn read<T: ParamSet>(&self) -> Result<T> {
        let mut set = T::default();
        set.apply(self)?;
        Ok(set)
    }
}

/// The help for one parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParamDoc {
    /// The canonical name.
    pub name: &'static str,
    /// Other names that are accepted.
    pub aliases: &'static [&'static str],
    /// The help text.
    pub doc: &'static str,
    /// A description of the valid values.
    pub expected: String,
    /// The default as text, which is empty if the parameter is unset by default.
    pub default: String,
    /// Whether the parameter has no effect on the model, as with `nthread`.
    pub is_incidental: bool,
    /// The placeholder for the value in command-line help.
    pub value_name: &'static str,
    /// Whether giving the parameter again adds to its value, instead of replacing it.
    pub is_repeatable: bool,
}

impl ParamDoc {
    /// The name, and then the aliases.
    pub fn spellings(&self) -> impl Iterator<Item = &'static str> + use<> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }
}
