//! A struct of parameters, and what its derive macro builds on.

use super::{ParamReader, ParamValue};
use crate::{Error, Result};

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

/// The help for one parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParamDoc {
    /// Its name.
    pub name: &'static str,
    /// Its other spellings.
    pub aliases: &'static [&'static str],
    /// What it means.
    pub doc: &'static str,
    /// The values that it takes, in words.
    pub expected: String,
    /// Its default, or nothing if it is unset by default.
    pub default: String,
    /// Whether models do not depend on it, as they do not on `nthread`.
    pub is_incidental: bool,
    /// What a command line's help calls its value.
    pub value_name: &'static str,
    /// Whether each time that it is given adds to it.
    pub is_repeatable: bool,
}

impl ParamDoc {
    /// Its name and its aliases.
    pub fn spellings(&self) -> impl Iterator<Item = &'static str> + use<> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }
}

/// One field's `#[param(..)]`, as the derive macro writes it out.
#[doc(hidden)]
pub struct Declaration {
    name: &'static str,
    aliases: &'static [&'static str],
    doc: &'static str,
    value_name: &'static str,
    bounds: Vec<Bound>,
    is_incidental: bool,
}

struct Bound {
    words: &'static str,
    limit: f64,
    holds: fn(&f64, &f64) -> bool,
}

impl Declaration {
    pub fn new(name: &'static str, aliases: &'static [&'static str], doc: &'static str) -> Self {
        Self { name, aliases, doc, value_name: "VALUE", bounds: Vec::new(), is_incidental: false }
    }

    pub fn value_name(self, value_name: &'static str) -> Self {
        Self { value_name, ..self }
    }

    pub fn incidental(self) -> Self {
        Self { is_incidental: true, ..self }
    }

    pub fn min(self, limit: f64) -> Self {
        self.bounded(Bound { words: "at least", limit, holds: f64::ge })
    }

    pub fn max(self, limit: f64) -> Self {
        self.bounded(Bound { words: "at most", limit, holds: f64::le })
    }

    pub fn above(self, limit: f64) -> Self {
        self.bounded(Bound { words: "above", limit, holds: f64::gt })
    }

    pub fn below(self, limit: f64) -> Self {
        self.bounded(Bound { words: "below", limit, holds: f64::lt })
    }

    pub fn describe<T: ParamValue>(&self, default: &T) -> ParamDoc {
        let Self { name, aliases, doc, is_incidental, value_name, .. } = *self;
        let (expected, default) = (self.expected::<T>(), default.show());
        let is_repeatable = T::IS_REPEATABLE;
        ParamDoc { name, aliases, doc, expected, default, is_incidental, value_name, is_repeatable }
    }

    pub fn apply<T: ParamValue>(&self, field: &mut T, reader: &ParamReader) -> Result<()> {
        if let Some((spelling, text)) = reader.take(self.name, self.aliases, T::ACCUMULATES) {
            let value = T::parse(text.trim()).filter(|value| self.allows(value));
            let value = value.ok_or_else(|| self.refusal::<T>(spelling, &text))?;
            if !self.is_incidental && value.show() != field.show() {
                reader.note_setting(self.name, value.show());
            }
            field.update(value);
        }
        Ok(())
    }

    pub fn check<T: ParamValue>(&self, value: &T) -> Result<()> {
        if self.allows(value) { Ok(()) } else { Err(self.refusal::<T>(self.name, &value.show())) }
    }

    fn bounded(mut self, bound: Bound) -> Self {
        self.bounds.push(bound);
        self
    }

    fn allows(&self, value: &impl ParamValue) -> bool {
        let in_range = |number| self.bounds.iter().all(|bound| (bound.holds)(number, &bound.limit));
        value.numbers().iter().all(|number| number.is_finite() && in_range(number))
    }

    fn expected<T: ParamValue>(&self) -> String {
        let kind = T::expected();
        if self.bounds.is_empty() {
            return kind;
        }
        let range: Vec<_> =
            self.bounds.iter().map(|b| format!("{} {}", b.words, b.limit)).collect();
        format!("{}, {}", kind.trim_end_matches(", not negative"), range.join(" and "))
    }

    fn refusal<T: ParamValue>(&self, spelling: &str, text: &str) -> Error {
        Error::param(spelling, format!("got {text:?}; expected {}", self.expected::<T>()))
    }
}
