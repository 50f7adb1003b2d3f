//! Keeps what a handle has given to C, for as long as C may read it.

use std::any::Any;
use std::collections::HashMap;
use std::ffi::{CString, c_char};
use std::sync::Mutex;
use std::thread::{self, ThreadId};

use hedgerow::threads::lock;

use crate::call::c_string;

type Kept = Box<dyn Any + Send>;

/// Each thread's latest result of each kind.
#[derive(Default)]
pub(crate) struct Results(Mutex<HashMap<(ThreadId, &'static str), Kept>>);

/// Strings, and pointers to them.
struct Texts(#[expect(dead_code, reason = "C reads them")] Vec<CString>, Vec<*const c_char>);

// SAFETY: the pointers are only to the strings beside them.
unsafe impl Send for Texts {}

impl Results {
    pub(crate) fn keep<T: Send + 'static>(&self, kind: &'static str, items: Vec<T>) -> *const T {
        let pointer = items.as_ptr();
        self.store(kind, Box::new(items));
        pointer
    }

    pub(crate) fn keep_text(&self, kind: &'static str, text: &str) -> *const c_char {
        self.keep(kind, c_string(text).into_bytes_with_nul()).cast()
    }

    pub(crate) fn keep_texts(&self, kind: &'static str, texts: &[String]) -> *mut *const c_char {
        let strings: Vec<CString> = texts.iter().map(|text| c_string(text)).collect();
        let pointers = strings.iter().map(|string| string.as_ptr()).collect();
        let mut kept = Texts(strings, pointers);
        let pointer = kept.1.as_mut_ptr();
        self.store(kind, Box::new(kept));
        pointer
    }

    fn store(&self, kind: &'static str, result: Kept) {
        lock(&self.0).insert((thread::current().id(), kind), result);
    }
}
