//! The caller's pointers as references. Each function refuses null by the argument's `name`.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;

use hedgerow::{Error, Result};
use serde::de::DeserializeOwned;

/// XGBoost's type for sizes.
pub type bst_ulong = u64;
/// Features, with their labels and the like.
pub type DMatrixHandle = *mut c_void;
/// A model, with the parameters that train it further.
pub type BoosterHandle = *mut c_void;

fn null(name: &str) -> Error {
    Error::other(format!("Invalid pointer argument: {name} is null"))
}

pub(crate) unsafe fn handle<'a, T>(pointer: *const c_void, name: &str) -> Result<&'a T> {
    pointer.cast::<T>().as_ref().ok_or_else(|| null(name))
}

/// Where a result is to go. Take this before any work, so that a null one changes nothing.
pub(crate) unsafe fn output<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut MaybeUninit<T>> {
    pointer.cast::<MaybeUninit<T>>().as_mut().ok_or_else(|| null(name))
}

/// The pointer may be null if there are no items.
pub(crate) unsafe fn items<'a, T>(
    pointer: *const T,
    len: bst_ulong,
    name: &str,
) -> Result<&'a [T]> {
    match checked_len::<T>(len, name)? {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err(null(name)),
        len => Ok(std::slice::from_raw_parts(pointer, len)),
    }
}

/// The caller's room for `len` floats, which need not have been written yet.
pub(crate) unsafe fn zeroed<'a>(
    pointer: *mut f32,
    len: bst_ulong,
    name: &str,
) -> Result<&'a mut [f32]> {
    let len = output(pointer, name).and(checked_len::<f32>(len, name))?;
    pointer.write_bytes(0, len);
    Ok(std::slice::from_raw_parts_mut(pointer, len))
}

pub(crate) fn checked_len<T>(len: bst_ulong, name: &str) -> Result<usize> {
    let fits = |&len: &usize| len <= isize::MAX as usize / size_of::<T>();
    let len = usize::try_from(len).ok().filter(fits);
    len.ok_or_else(|| Error::data(format!("{name} cannot have so many items")))
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    let bytes = CStr::from_ptr(handle(pointer.cast(), name)?);
    bytes.to_str().map_err(|_| Error::data(format!("{name} is not UTF-8")))
}

pub(crate) unsafe fn texts(
    pointers: *const *const c_char,
    len: bst_ulong,
    name: &str,
) -> Result<Vec<String>> {
    items(pointers, len, name)?.iter().map(|&pointer| Ok(text(pointer, name)?.to_owned())).collect()
}

/// XGBoost's JSON has `NaN` and `Infinity` as numbers. They are read as text here.
pub(crate) unsafe fn json<T: DeserializeOwned>(pointer: *const c_char, name: &str) -> Result<T> {
    let (mut is_in_string, mut is_escaped, mut is_in_word) = (false, false, false);
    let mut quoted = String::new();
    let mut letters = text(pointer, name)?.chars().peekable();
    while let Some(letter) = letters.next() {
        let starts_word = matches!((letter, letters.peek()), ('N' | 'I', _) | ('-', Some('I')));
        if !is_in_string && !is_in_word && starts_word {
            quoted.push('"');
            is_in_word = true;
        }
        quoted.push(letter);
        if is_in_word && !letters.peek().is_some_and(char::is_ascii_alphabetic) {
            quoted.push('"');
            is_in_word = false;
        }
        is_in_string ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
    }
    serde_json::from_str(&quoted)
        .map_err(|cause| Error::data(format!("cannot read {name}: {cause}")))
}

/// The value that marks a missing one, in a `config`.
#[derive(Clone, Copy, serde::Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub(crate) struct Missing(pub(crate) f32);

impl Default for Missing {
    fn default() -> Self {
        Self(f32::NAN)
    }
}

impl TryFrom<serde_json::Value> for Missing {
    type Error = &'static str;

    fn try_from(value: serde_json::Value) -> Result<Self, Self::Error> {
        let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
        number.map(|number| Self(number as f32)).ok_or("missing must be a number")
    }
}

impl Missing {
    pub(crate) fn as_nan(self, value: f32) -> f32 {
        if value == self.0 { f32::NAN } else { value }
    }
}
