//! Makes one table of several datasets: workers' rows, workers' columns, or parts in one process.

mod columns;
mod concat;
mod rows;
mod targets;
