//! Communication among the workers of a distributed job, and how a table is divided among them.
//! The TCP and MPI transports are in `hedgerow-cluster`.

mod columns;
mod operations;
mod order;
mod threads;

pub use columns::ColumnShare;
pub use operations::{Collective, Reduce, Solo};
pub(crate) use order::RowOrder;
pub use threads::on_threads;
