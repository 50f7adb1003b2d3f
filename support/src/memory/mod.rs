//! Large zeroed arrays, in memory or under a [`Budget`].

mod alloc;
mod budget;
mod buffer;
mod mapping;
mod prefetch;
mod trimmer;

pub use alloc::{system_size, try_zeroed, zeroed};
pub use budget::Budget;
pub use buffer::{Buffer, Held};
pub use prefetch::{prefetch, prefetch_far};
