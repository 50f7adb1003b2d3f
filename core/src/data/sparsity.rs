//! Records how sparse training data was stored, so that the model reads dense rows consistently
//! later.

use super::dataset::{Dataset, Sparsity};
use crate::Result;
use crate::matrix::Matrix;
use crate::schema::Schema;

impl Dataset<'_> {
    /// The schema for a new model, with [`zero_is_absent`](Schema::zero_is_absent) and
    /// [`is_one_based`](Schema::is_one_based) inferred from the sparse rows. Every worker must call
    /// this together.
    pub fn schema_with_sparsity(&self) -> Result<Schema> {
        let sparsity = self.sparsity()?;
        let lacks_first = sparsity.is_some_and(|stored| !stored.has_first_column);
        let schema = self.schema().clone();
        let schema = schema.with_zero_as_absent(sparsity.is_some_and(|stored| !stored.has_zero));
        Ok(schema.with_one_based(lacks_first && self.schema.could_be_one_based()))
    }

    pub(super) fn sparsity(&self) -> Result<Option<Sparsity>> {
        if self.prebinned_max_bin().is_some() {
            return Ok(self.binned_sparsity);
        }
        let everyone = self.context.everyone();
        if self.schema.absent_is_zero() || !everyone.any(self.is_sparse())? {
            return Ok(None);
        }
        let (mut has_zero, mut has_first) = (false, false);
        self.store().raw()?.for_each_page(self.targets.budget(), |_, page| {
            match page {
                Matrix::Dense(values) if values.ncols() > 0 => {
                    has_zero = has_zero || values.iter().any(|&value| value == 0.0);
                    has_first = has_first || values.column(0).iter().any(|value| !value.is_nan());
                }
                Matrix::Sparse(matrix) => {
                    let mut entries = matrix.indices().iter().zip(matrix.values());
                    has_zero = has_zero || matrix.values().contains(&0.0);
                    has_first = has_first || entries.any(|(&idx, x)| idx == 0 && !x.is_nan());
                }
                Matrix::Dense(_) => {}
            }
            Ok(())
        })?;
        let holds_first = self.context.column_share().is_none_or(|own| own.features().start == 0);
        let has_first_column = everyone.any(has_first && holds_first)?;
        Ok(Some(Sparsity { has_zero: everyone.any(has_zero)?, has_first_column }))
    }
}
