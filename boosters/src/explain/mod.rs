//! SHAP values, for any booster that exposes its `Structure`.
//!
//! | Module | Its job |
//! |---|---|
//! | `walk` | The exact method, on one tree and one block of rows. Start here |
//! | `tour`, `condition` | A tree and its splits, laid out for that walk |
//! | `quadrature`, `lanes` | The points at which the walk integrates, and its SIMD arithmetic |
//! | `pairs` | The extra work for interactions |
//! | `exact` | Runs the walk over all trees and rows |
//! | `approximate`, `linear` | The two methods that need no integral |
//! | `slots`, `cover`, `output` | Helpers that the methods share |
//!
//! Rows never mix, and a row's sums are taken in the order of the model. So its values have the
//! same bits in any batch, on any number of threads and with any instruction set.

mod approximate;
mod condition;
mod cover;
mod exact;
mod lanes;
mod linear;
mod output;
mod pairs;
mod quadrature;
mod slots;
mod tour;
mod walk;

use hedgerow_core::plugin::{ExplainJob, Explanation, Structure};
use hedgerow_core::{Error, Result};
use ndarray::ArrayViewMut3;

/// Adds each row's explanation to `values`, as `Booster::explain` does.
pub(crate) fn explain(
    structure: &Structure<'_>,
    job: &ExplainJob<'_>,
    values: ArrayViewMut3<'_, f32>,
) -> Result<()> {
    let trees: Vec<_> = match structure {
        Structure::Trees(trees) => {
            trees.iter().filter(|tree| job.rounds.contains(&tree.round)).collect()
        }
        Structure::Linear(coefficients) => return linear::explain(*coefficients, job, values),
        _ => return Err(Error::model("this booster cannot explain its predictions")),
    };
    match job.kind {
        Explanation::Contributions | Explanation::Interactions => {
            exact::explain(&trees, job, values);
        }
        Explanation::ApproximateContributions => approximate::explain(&trees, job, values),
        other => return Err(Error::model(format!("trees cannot give {other:?}"))),
    }
    Ok(())
}
