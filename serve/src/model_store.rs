//! The models of a multi-model server. They are loaded on request, and only from within one folder.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Bound::{Included, Unbounded};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::StatusCode;
use hedgerow::threads::lock;
use serde_json::{Value, json};

use crate::ensemble::{Ensemble, model_files};
use crate::error::{HttpError, HttpResult};
use crate::options::Options;

const PAGE_LEN: usize = 100;
/// The memory of a loaded and compiled model is estimated as this many times the size of its files.
const BYTES_PER_FILE_BYTE: u64 = 4;

pub(crate) struct ModelStore {
    folder: PathBuf,
    max_bytes: u64,
    entries: Mutex<BTreeMap<String, Entry>>,
}

struct Entry {
    url: String,
    ensemble: Arc<Ensemble>,
    n_bytes: u64,
}

impl ModelStore {
    pub(crate) fn new(folder: PathBuf, options: &Options) -> Self {
        let max_bytes = options.memory_for_models.unwrap_or_else(|| memory() / 2);
        Self { folder, max_bytes, entries: Mutex::default() }
    }

    pub(crate) fn len(&self) -> usize {
        lock(&self.entries).len()
    }

    pub(crate) fn ensemble(&self, name: &str) -> HttpResult<Arc<Ensemble>> {
        lock(&self.entries)
            .get(name)
            .map(|entry| Arc::clone(&entry.ensemble))
            .ok_or_else(|| not_loaded(name))
    }

    pub(crate) fn describe(&self, name: &str) -> HttpResult<Value> {
        lock(&self.entries)
            .get(name)
            .map(|entry| entry.describe(name))
            .ok_or_else(|| not_loaded(name))
    }

    /// One page of the list of models, starting at the name `first`.
    pub(crate) fn page(&self, first: &str) -> Value {
        let entries = lock(&self.entries);
        let mut rest = entries.range::<str, _>((Included(first), Unbounded));
        let models: Value =
            rest.by_ref().take(PAGE_LEN).map(|(name, entry)| entry.describe(name)).collect();
        match rest.next() {
            Some((next, _)) => json!({"models": models, "nextPageToken": next}),
            None => json!({"models": models}),
        }
    }

    pub(crate) fn load(&self, name: &str, url: &str, options: &Options) -> HttpResult<Value> {
        if name.is_empty() {
            return Err(HttpError::new(StatusCode::BAD_REQUEST, "model_name is empty"));
        }
        self.check_capacity(&lock(&self.entries), name, 0)?;
        let files =
            model_files(&self.resolve(url.as_ref())?, options).map_err(HttpError::load_failed)?;
        let files = files.iter().map(|file| self.follow(file)).collect::<HttpResult<Vec<_>>>()?;
        let sizes =
            files.iter().filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len());
        let n_bytes = sizes.fold(0, u64::saturating_add).saturating_mul(BYTES_PER_FILE_BYTE);
        self.check_capacity(&lock(&self.entries), name, n_bytes)?;
        let ensemble = Ensemble::load(&files).map_err(HttpError::load_failed)?.into();
        let mut entries = lock(&self.entries);
        // The lock was released during loading, so another request may have taken the name or
        // memory.
        self.check_capacity(&entries, name, n_bytes)?;
        let entry = Entry { url: url.to_owned(), ensemble, n_bytes };
        Ok(entries.entry(name.to_owned()).or_insert(entry).describe(name))
    }

    /// Removes a model, and waits until no request is using it.
    pub(crate) async fn unload(&self, name: &str) -> HttpResult<Value> {
        let entry = lock(&self.entries).remove(name).ok_or_else(|| not_loaded(name))?;
        while Arc::strong_count(&entry.ensemble) > 1 {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Ok(entry.describe(name))
    }

    /// Fails if `name` is taken, or if `n_bytes` more would exceed the memory limit.
    fn check_capacity(
        &self,
        entries: &BTreeMap<String, Entry>,
        name: &str,
        n_bytes: u64,
    ) -> HttpResult<()> {
        if entries.contains_key(name) {
            return Err(HttpError::new(
                StatusCode::CONFLICT,
                format!("{name:?} is already loaded"),
            ));
        }
        if entries.values().map(|entry| entry.n_bytes).fold(n_bytes, u64::saturating_add)
            > self.max_bytes
        {
            let problem = format!("there is no memory for {name:?}; unload another model");
            return Err(HttpError::new(StatusCode::INSUFFICIENT_STORAGE, problem));
        }
        Ok(())
    }

    /// Resolves a requested path. One that is outside the folder as written is refused without
    /// touching the file system, so that no response reveals what exists there.
    fn resolve(&self, path: &Path) -> HttpResult<PathBuf> {
        if !path.starts_with(&self.folder)
            || path.components().any(|part| part == Component::ParentDir)
        {
            return Err(self.outside());
        }
        self.follow(path)
    }

    /// Follows symbolic links, and fails unless they lead to a file or folder within the models'
    /// folder.
    fn follow(&self, path: &Path) -> HttpResult<PathBuf> {
        let not_found =
            || HttpError::new(StatusCode::NOT_FOUND, format!("there is no model at {path:?}"));
        let real = path.canonicalize().map_err(|_| not_found())?;
        match self.folder.canonicalize().is_ok_and(|folder| real.starts_with(folder)) {
            true if real.is_file() || real.is_dir() => Ok(real),
            true => Err(not_found()),
            false => Err(self.outside()),
        }
    }

    fn outside(&self) -> HttpError {
        HttpError::new(
            StatusCode::FORBIDDEN,
            format!("models are loaded only from within {:?}", self.folder),
        )
    }
}

impl Entry {
    fn describe(&self, name: &str) -> Value {
        json!({"modelName": name, "modelUrl": self.url})
    }
}

fn not_loaded(name: &str) -> HttpError {
    HttpError::new(StatusCode::NOT_FOUND, format!("{name:?} is not loaded"))
}

/// The machine's memory in bytes, or its container's limit if that is less. Unlimited except on
/// Linux.
fn memory() -> u64 {
    let number = |path, word_idx| {
        fs::read_to_string(path).ok()?.split_whitespace().nth(word_idx)?.parse::<u64>().ok()
    };
    let limits = [
        number("/proc/meminfo", 1).map(|kibibytes| kibibytes << 10),
        number("/sys/fs/cgroup/memory.max", 0),
        number("/sys/fs/cgroup/memory/memory.limit_in_bytes", 0),
    ];
    limits.into_iter().flatten().min().unwrap_or(u64::MAX)
}
