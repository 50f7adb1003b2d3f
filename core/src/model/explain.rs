//! Shares margins out among the features.

use std::ops::Range;

use ndarray::{Array2, Array3, s};

use super::Model;
use crate::data::AlignedFeatures;
use crate::plugin::{ExplainJob, Explanation};
use crate::{Error, Planes, Result};

impl Model {
    /// For each row, each output's explanation in turn. The bias includes the `starting` margin.
    #[allow(dead_code)]
    pub(super) fn explain(
        &self,
        features: &AlignedFeatures<'_>,
        rounds: Range<usize>,
        starting: &Planes<f32>,
        kind: Explanation,
    ) -> Result<Array2<f32>> {
        let (shape, n_rows) = (self.head.shape(), features.n_rows());
        let n_values = kind.n_values(shape.n_features).ok_or(Error::model("too many features"))?;
        let mut values = Array3::zeros((n_rows, shape.n_outputs, n_values));
        values.slice_mut(s![.., .., n_values - 1]).assign(&starting.view());
        self.booster.explain(&ExplainJob { features, rounds, kind, shape }, values.view_mut())?;
        values.into_shape_with_order((n_rows, shape.n_outputs * n_values)).map_err(Error::other)
    }
}
