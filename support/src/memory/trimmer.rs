//! Limits how much of the mapped files is resident in memory.
//!
//! Objectives and metrics see whole slices, and do not say which part they have finished with. So a
//! thread watches the process's resident file-backed memory, and releases every mapping when that
//! has grown too far. A sequential pass then has to reload little more than its current page.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use super::mapping::Mapping;
use crate::Result;
use crate::threads::lock;

/// In this time, a pass over the rows touches some megabytes on each core.
const INTERVAL: Duration = Duration::from_millis(2);
/// With a smaller allowance, pages would be released before threads had read them.
const MIN_ALLOWANCE: usize = 8 << 20;

type Mappings = Mutex<Vec<Weak<Mapping>>>;

#[derive(Debug)]
pub(super) struct Trimmer {
    allowance: usize,
    /// `None` until the first mapping starts the thread, which ends when this is dropped.
    mappings: Mutex<Option<Arc<Mappings>>>,
}

impl Trimmer {
    pub(super) fn new(allowance: usize) -> Self {
        Self { allowance: allowance.max(MIN_ALLOWANCE), mappings: Mutex::default() }
    }

    pub(super) fn watch(&self, mapping: &Arc<Mapping>) -> Result<()> {
        let mut started = lock(&self.mappings);
        let mappings = match &mut *started {
            Some(mappings) => mappings,
            unstarted => {
                let mappings = Arc::default();
                let (watched, allowance) = (Arc::downgrade(&mappings), self.allowance);
                let thread = std::thread::Builder::new().name("hedgerow-trim".to_owned());
                thread.spawn(move || trim(&watched, allowance))?;
                unstarted.insert(mappings)
            }
        };
        let mut mappings = lock(mappings);
        mappings.retain(|mapping| mapping.strong_count() > 0);
        mappings.push(Arc::downgrade(mapping));
        Ok(())
    }
}

fn trim(mappings: &Weak<Mappings>, allowance: usize) -> Option<()> {
    // The count includes the program's code and other mapped files, so measure growth from the
    // lowest value seen.
    let mut least = resident_from_files()?;
    loop {
        std::thread::sleep(INTERVAL);
        let (mappings, Some(resident)) = (mappings.upgrade()?, resident_from_files()) else {
            continue;
        };
        least = least.min(resident);
        if resident - least > allowance {
            let live: Vec<_> = lock(&mappings).iter().filter_map(Weak::upgrade).collect();
            live.iter().for_each(|mapping| mapping.release(0..mapping.n_bytes()));
            least = resident_from_files().unwrap_or(least);
        }
    }
}

/// The process's resident file-backed memory in bytes, or `None` except on Linux.
fn resident_from_files() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes =
        |name: &str| status.split_once(name)?.1.split_whitespace().next()?.parse::<usize>().ok();
    Some((kibibytes("RssFile:")? + kibibytes("RssShmem:")?) << 10)
}
