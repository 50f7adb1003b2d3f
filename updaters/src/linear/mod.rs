//! Coordinate descent with an elastic net (Friedman, Hastie and Tibshirani, 2010).
//!
//! A round takes one Newton step on the bias and then on each chosen feature in turn. With `W` the
//! sum of the row weights, a feature's slope is `A = sum(g x) + lambda W beta` and its curvature is
//! `Q = sum(h x^2) + lambda W`. The step is `-(A +- alpha W) / Q`, stopped where `beta` would cross
//! zero, times `eta`. Each row's gradient then moves by `h x` times the step, so that the next
//! feature sees what is left.
//!
//! Features are visited one after another while the threads share the rows, so the model does not
//! depend on the threads.
//!
//! | Module | Its job |
//! |---|---|
//! | `descent`, `on_device` | The updaters, for the CPU and for a GPU |
//! | `selector` | The order of the features |
//! | `step` | The formula above |
//! | `columns`, `shard` | The CPU's sums over rows |

mod columns;
mod descent;
mod on_device;
mod selector;
mod shard;
mod step;
