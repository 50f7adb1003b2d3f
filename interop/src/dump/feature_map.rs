//! XGBoost's feature maps, which give a dump the names and types of the features.

use std::path::Path;

use hedgerow_core::tree::{Rule, Tree};
use hedgerow_core::{Error, Result};

/// A name and a type for each of a model's first features.
///
/// | Type | A split on it is shown as |
/// |---|---|
/// | `q`, `float` | `name<threshold` |
/// | `int` | The same, with the threshold rounded up to a whole number |
/// | `i` | `name` alone, for a feature that is either present or missing |
/// | `c` | `name:{categories}` |
///
/// ```
/// use hedgerow_interop::dump::FeatureMap;
///
/// let map = FeatureMap::parse("0\theight\tq\n1\tsoil\tc\n")?;
/// assert_eq!(map, FeatureMap::new([("height", "q"), ("soil", "c")])?);
/// assert!(map.names().eq(["height", "soil"]));
/// # Ok::<(), hedgerow_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FeatureMap {
    features: Vec<(String, FeatureType)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FeatureType {
    Number,
    Integer,
    Indicator,
    Category,
}

impl FeatureMap {
    /// A map of these names and types, in the model's order.
    pub fn new(
        features: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self> {
        let features = features.into_iter().map(|(name, kind)| entry(name.as_ref(), kind.as_ref()));
        Ok(Self { features: features.collect::<Result<_>>()? })
    }

    /// Reads a map from a file, as [`parse`](Self::parse) does from text.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let text = std::fs::read_to_string(&path).map_err(Error::from);
        text.and_then(|text| Self::parse(&text)).map_err(|error| error.in_file(path.as_ref()))
    }

    /// Reads a line for each feature: its position from 0, its name and its type, with white space
    /// between them. A name may hold spaces too.
    pub fn parse(text: &str) -> Result<Self> {
        let mut features = Vec::new();
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        for (line_number, line) in (1u64..).zip(lines).filter(|(_, line)| !line.is_empty()) {
            let feature = parse_line(line, features.len())
                .map_err(|error| Error::data(format!("line {line_number}: {error}")))?;
            features.push(feature);
        }
        Ok(Self { features })
    }

    /// The names, in the model's order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.features.iter().map(|(name, _)| name.as_str())
    }

    pub(super) fn get(&self, feature_idx: usize) -> Option<(&str, FeatureType)> {
        self.features.get(feature_idx).map(|(name, kind)| (name.as_str(), *kind))
    }

    /// Fails if the map gives a feature a type that contradicts a split of `tree`.
    pub(super) fn check(&self, tree: &Tree) -> Result<()> {
        for branch in tree.walk().into_iter().filter_map(|(node, _)| tree.branch(node)) {
            let Some((name, kind)) = self.get(branch.split.feature_idx as usize) else { continue };
            let (used_as, fitting) = match (&branch.split.rule, kind == FeatureType::Category) {
                (Rule::Below(_), true) => ("a number", "q, float, int or i"),
                (Rule::RightCategories(_), false) => ("a category", "c"),
                _ => continue,
            };
            return Err(Error::data(format!(
                "the model splits on {name:?} as {used_as}, so its type in the feature map must be \
                 {fitting}"
            )));
        }
        Ok(())
    }
}

fn parse_line(line: &str, feature_idx: usize) -> Result<(String, FeatureType)> {
    let fields = line.split_once(char::is_whitespace).and_then(|(position, rest)| {
        let (name, kind) = rest.trim_start().rsplit_once(char::is_whitespace)?;
        (position.parse() == Ok(feature_idx)).then_some((name.trim_end(), kind))
    });
    let (name, kind) = fields.ok_or_else(|| {
        let start: String = line.chars().take(60).collect();
        Error::data(format!("got {start:?}; expected the number {feature_idx}, a name and a type"))
    })?;
    entry(name, kind)
}

fn entry(name: &str, kind: &str) -> Result<(String, FeatureType)> {
    let kind = match kind {
        "q" | "float" => FeatureType::Number,
        "int" => FeatureType::Integer,
        "i" => FeatureType::Indicator,
        "c" => FeatureType::Category,
        _ => {
            return Err(Error::data(format!(
                "feature {name:?} has the type {kind:?}; expected q, float, int, i or c"
            )));
        }
    };
    Ok((name.to_owned(), kind))
}
