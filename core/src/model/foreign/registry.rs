//! The model formats of this build, filled at link time.

use hedgerow_support::closest_name;

use crate::model::trained::Model;
use crate::{Error, Result};

/// The hint for errors in a build that has only the native format.
const FEATURE_ADVICE: &str = "other libraries' formats need the Cargo feature `model-formats`";
/// These extensions imply another library's format, so the native format is never written under
/// them.
const RESERVED_EXTENSIONS: [&str; 5] = ["bin", "bs64", "json", "onnx", "ubj"];

/// Parses a file, or returns `None` if the bytes are of another format.
type Read = fn(&[u8]) -> Option<Result<Model>>;

/// Reads another library's files. Register it with
/// [`register_model_format!`](crate::register_model_format).
#[derive(Debug)]
pub struct Reader {
    library: Option<&'static str>,
    read: Read,
}

impl Reader {
    /// A reader of the files of `library`. `read` returns `None` for bytes of any other kind.
    pub const fn new(library: &'static str, read: Read) -> Self {
        Self { library: Some(library), read }
    }

    /// A reader that only recognises some files, in order to reject them with a helpful error.
    pub const fn refusing(refuse: Read) -> Self {
        Self { library: None, read: refuse }
    }
}

/// Writes one of another library's formats. Register it with
/// [`register_model_format!`](crate::register_model_format).
#[derive(Debug)]
pub struct Writer {
    /// The format's file extension, and then its other names.
    names: &'static [&'static str],
    write: fn(&Model) -> Result<Vec<u8>>,
}

impl Writer {
    /// A writer with these `names`, the first of which is the file extension.
    pub const fn new(names: &'static [&'static str], write: fn(&Model) -> Result<Vec<u8>>) -> Self {
        Self { names, write }
    }

    pub(in crate::model) fn write(&self, model: &Model) -> Result<Vec<u8>> {
        (self.write)(model)
    }

    /// The writer called `name`. `own_name` is the native format's name, which the error lists with
    /// the others.
    pub(in crate::model) fn named(name: &str, own_name: &str) -> Result<&'static Self> {
        if let Some(writer) = Self::all().find(|writer| writer.names.contains(&name)) {
            return Ok(writer);
        }
        let mut known: Vec<&str> = Self::all().flat_map(|writer| writer.names).copied().collect();
        known.push(own_name);
        known.sort_unstable();
        let advice = match closest_name(name, known.iter().copied()) {
            _ if known.len() == 1 => FEATURE_ADVICE.to_owned(),
            Some(closest) => format!("the closest is {closest:?}"),
            None => format!("it has {}", known.join(", ")),
        };
        Err(Error::model(format!("no model format {name:?} in this build; {advice}")))
    }

    /// The writer for a file extension, or `None` for the native format.
    pub(in crate::model) fn of_extension(extension: &str) -> Result<Option<&'static Self>> {
        match Self::all().find(|writer| writer.names.first() == Some(&extension)) {
            None if RESERVED_EXTENSIONS.contains(&extension) => Err(Error::model(format!(
                "this build cannot write .{extension}, since {FEATURE_ADVICE}; use .hedgerow"
            ))),
            writer => Ok(writer),
        }
    }

    fn all() -> impl Iterator<Item = &'static Self> {
        inventory::iter::<Self>.into_iter()
    }
}

inventory::collect!(Reader);
inventory::collect!(Writer);

/// Reads `bytes` with whichever reader can.
pub(in crate::model) fn read(bytes: &[u8]) -> Result<Model> {
    let mut readers: Vec<&Reader> = inventory::iter::<Reader>.into_iter().collect();
    readers.sort_by_key(|reader| reader.library);
    // A file with no magic number may start like another format, so try the other readers after an
    // error.
    let mut first_error = None;
    for outcome in readers.iter().filter_map(|reader| (reader.read)(bytes)) {
        match outcome {
            Ok(model) => return Ok(model),
            Err(error) => drop(first_error.get_or_insert(error)),
        }
    }
    let libraries: Vec<&str> = readers.iter().filter_map(|reader| reader.library).collect();
    Err(first_error.unwrap_or_else(|| {
        Error::model(match libraries.as_slice() {
            [] => format!("not a hedgerow model; {FEATURE_ADVICE}"),
            _ => format!("not a hedgerow model, nor one saved by {}", libraries.join(" or ")),
        })
    }))
}

/// Adds a [`Reader`](crate::foreign::Reader) or a [`Writer`](crate::foreign::Writer) to the build.
///
/// ```
/// use hedgerow_core::foreign::Writer;
/// use hedgerow_core::{Model, Result, register_model_format};
///
/// fn summary(model: &Model) -> Result<Vec<u8>> {
///     Ok(format!("{} rounds", model.n_rounds()).into_bytes())
/// }
///
/// // Now `model.save("model.summary")` calls it.
/// register_model_format!(Writer::new(&["summary"], summary));
/// ```
#[macro_export]
macro_rules! register_model_format {
    ($format:expr) => {
        $crate::__private::inventory::submit!($format);
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_with_no_formats_names_the_feature_and_keeps_off_their_extensions() {
        let errors = [
            Writer::of_extension("json").unwrap_err(),
            Writer::named("ubj", "hedgerow").unwrap_err(),
            read(b"{\"learner\":").unwrap_err(),
        ];
        for error in errors {
            assert!(error.to_string().contains("`model-formats`"), "{error}");
        }
        assert!(Writer::of_extension("model").unwrap().is_none());
    }
}
