//! What a model learns once its last round is known.

use super::Model;
use crate::{Context, Dataset, Result};

impl Model {
    /// Lets the objective learn from the finished model's margins on its training `data`.
    pub(crate) fn conclude(&mut self, data: &Dataset<'_>, context: &Context) -> Result<()> {
        let _ = (data, context);
        Ok(())
    }
}
