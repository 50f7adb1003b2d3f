//! Replaces the served model while requests go on.
//!
//! A request takes the current ensemble when it arrives, and keeps it to its end. The new one is
//! loaded, compiled and checked on a thread of its own, so only the swap of a pointer is shared.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, SystemTime};
use std::{mem, thread};

use hedgerow::{Error, Model, Result, Warnings};

use crate::ensemble::{Ensemble, Loaded, model_files};
use crate::options::Options;
use crate::state::AppState;

/// How often watched files are looked at. They are loaded once two looks agree, so that a folder
/// is not served while it is half written.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// The ensemble that new requests get.
pub(crate) struct CurrentModel(RwLock<Loaded>);

impl CurrentModel {
    pub(crate) fn new(loaded: Loaded) -> Arc<Self> {
        Arc::new(Self(RwLock::new(loaded)))
    }

    pub(crate) fn get(&self) -> Loaded {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Returns the old ensemble, so that it is freed outside the lock.
    fn replace(&self, new: Ensemble) -> Loaded {
        mem::replace(&mut *self.0.write().unwrap_or_else(PoisonError::into_inner), Ok(new.into()))
    }
}

/// The file or folder that the model comes from.
pub(crate) struct Source {
    path: PathBuf,
    /// Its files as they were just before the latest attempt to load them.
    tried: Vec<FileVersion>,
}

/// What changes when a file is rewritten or replaced, or when a link to it is moved.
#[derive(PartialEq)]
struct FileVersion {
    real_path: PathBuf,
    len: u64,
    modified_and_created: [Option<SystemTime>; 2],
}

impl Source {
    pub(crate) fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), tried: Vec::new() }
    }

    pub(crate) fn load(&mut self, options: &Options) -> Result<Ensemble> {
        self.tried = self.versions(options);
        Ensemble::load(&model_files(&self.path, options)?)
    }

    /// Starts the thread that reloads on each message, and ends when the sender is dropped.
    pub(crate) fn reload_in_background(
        self,
        current: Arc<CurrentModel>,
        app: Arc<AppState>,
    ) -> Result<SyncSender<()>> {
        // Requests that arrive during a reload are served by one more.
        let (requests, requested) = mpsc::sync_channel(1);
        thread::Builder::new().spawn(move || self.keep_current(&requested, &current, &app))?;
        Ok(requests)
    }

    fn keep_current(mut self, requested: &Receiver<()>, current: &CurrentModel, app: &AppState) {
        for attempt in 1u64.. {
            if self.wait(requested, &app.options).is_none() {
                return;
            }
            let checked = self.load(&app.options).and_then(|new| match current.get() {
                Ok(old) => check_takes_same_requests(old.first(), new.first()).map(|()| new),
                Err(_) => Ok(new),
            });
            let outcome = checked.map(|new| drop(current.replace(new)));
            app.metrics.count_reload(outcome.is_ok());
            match outcome {
                Ok(()) => drop(writeln!(io::stderr(), "reloaded {}", self.path.display())),
                // A warning is given only once, so the number keeps a repeated failure in the log.
                Err(cause) => app.options.warnings.warn(format!(
                    "reload {attempt} failed, so the old model is still served: {cause}"
                )),
            }
        }
    }

    /// Waits until a reload is due. Returns `None` once the server has stopped.
    fn wait(&self, requested: &Receiver<()>, options: &Options) -> Option<()> {
        if !options.reloads_on_change {
            return requested.recv().ok();
        }
        let mut previous = None;
        loop {
            match requested.recv_timeout(POLL_INTERVAL) {
                Err(RecvTimeoutError::Timeout) => {}
                received => return received.ok(),
            }
            let versions = self.versions(options);
            if versions != self.tried && previous.as_ref() == Some(&versions) {
                return Some(());
            }
            previous = Some(versions);
        }
    }

    fn versions(&self, options: &Options) -> Vec<FileVersion> {
        // Another program's temporary files come and go, and deserve no warning.
        let quiet = Options { warnings: Warnings::silent(), ..options.clone() };
        let version = |file: &PathBuf| {
            let (real_path, metadata) = (file.canonicalize().ok()?, file.metadata().ok()?);
            let modified_and_created = [metadata.modified().ok(), metadata.created().ok()];
            Some(FileVersion { real_path, len: metadata.len(), modified_and_created })
        };
        model_files(&self.path, &quiet).unwrap_or_default().iter().filter_map(version).collect()
    }
}

/// Fails if a request that suits `old` could be refused or misread by `new`, or if the client could
/// misread the answer.
fn check_takes_same_requests(old: &Model, new: &Model) -> Result<()> {
    let [was, is] = [old, new].map(Model::schema);
    let refuses_text = |(idx, _)| is.categories(idx).is_none();
    let difference = if (was.n_features(), was.feature_names())
        != (is.n_features(), is.feature_names())
        || was.categorical_features().any(refuses_text)
    {
        "features"
    } else if (old.n_outputs(), was.classes()) != (new.n_outputs(), is.classes()) {
        "outputs or classes"
    } else {
        return Ok(());
    };
    Err(Error::model(format!("the new one has other {difference}; restart the server to use it")))
}
