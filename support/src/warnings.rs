//! Delivery of warnings, with duplicates removed.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::io::Write;
use std::sync::{Arc, Mutex};

use crate::threads::lock;

/// A destination for warnings, which passes each distinct message on once.
///
/// The default prints to standard error. Clones share one destination.
#[derive(Clone)]
pub struct Warnings(Arc<Destination<Deliver>>);

type Deliver = dyn Fn(&str) + Send + Sync;

struct Destination<F: ?Sized> {
    seen: Mutex<HashSet<String>>,
    deliver: F,
}

impl Warnings {
    /// Sends warnings to `deliver`, which may be called from any thread.
    pub fn new(deliver: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self(Arc::new(Destination { seen: Mutex::default(), deliver }))
    }

    /// Drops every warning.
    pub fn silent() -> Self {
        Self::new(|_| {})
    }

    /// Collects warnings. The returned function drains those collected so far.
    pub fn collected() -> (Self, impl Fn() -> Vec<String> + Send + Sync) {
        let kept = Arc::new(Mutex::new(Vec::new()));
        let sink = Arc::clone(&kept);
        let warnings = Self::new(move |message| {
            lock(&sink).push(message.to_owned());
        });
        (warnings, move || std::mem::take(&mut lock(&kept)))
    }

    /// Emits a warning, unless the same one was emitted before.
    pub fn warn(&self, message: impl Display) {
        let message = message.to_string();
        if lock(&self.0.seen).insert(message.clone()) {
            (self.0.deliver)(&message);
        }
    }
}

impl Default for Warnings {
    fn default() -> Self {
        // A closed stderr is no reason to stop training.
        Self::new(|message| drop(writeln!(std::io::stderr(), "warning: {message}")))
    }
}

impl fmt::Debug for Warnings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Warnings")
    }
}
