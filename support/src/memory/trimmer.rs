//! Keeps down how much of the mapped files is resident.
//!
//! Objectives and metrics see whole slices, and do not say which part they are done with. So a
//! thread watches how much of its memory the process has mapped from files, and releases every
//! mapping when that has grown too far. A pass in order pays for little but the page it was on.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use super::mapping::Mapping;
use crate::Result;
use crate::threads::lock;

/// In this time, a pass over the rows touches some megabytes on each core.
const INTERVAL: Duration = Duration::from_millis(2);
/// With less, threads would lose their pages before they had read them.
const MIN_ALLOWANCE: usize = 8 << 20;

type Mappings = Mutex<Vec<Weak<Mapping>>>;

#[derive(Debug)]
pub(super) struct Trimmer {
    allowance: usize,
    /// Nothing until there is a mapping. The thread ends when this is dropped.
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
    // The program's own code counts too, and whatever else it has mapped.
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

/// In bytes. Only Linux says.
fn resident_from_files() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes =
        |name: &str| status.split_once(name)?.1.split_whitespace().next()?.parse::<usize>().ok();
    Some((kibibytes("RssFile:")? + kibibytes("RssShmem:")?) << 10)
}
