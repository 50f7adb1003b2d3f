//! The `coord_descent` and `shotgun` updaters: one pass over the features in each round.

use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{Capabilities, Capability, ColumnSums, LinearUpdater, Margins, Round};
use hedgerow_core::{Result, register_linear_updater, sum_rows};
use hedgerow_support::profile;

use super::columns::Columns;
use super::selector::Selector;
use super::step::{ElasticNet, Pass};

register_linear_updater!("coord_descent", Descent);
register_linear_updater!("shotgun", Descent);

/// Coordinate descent, one feature at a time and parallel over rows. `shotgun` and `coord_descent`
/// are the same updater.
#[derive(ParamSet)]
pub(super) struct Descent {
    #[param(flatten)]
    net: ElasticNet,
    /// The order of the features: as given (cyclic), shuffled, drawn at random, by their largest
    /// step, found afresh each time (greedy) or once a round (thrifty).
    feature_selector: Selector,
    /// The features that greedy and thrifty visit in a round; 0 means as many as there are.
    top_k: usize,
    #[param(skip)]
    pub(super) columns: Option<Box<dyn ColumnSums>>,
}

/// Read only to say that it is not followed, since a GPU's float sums would change the model's bytes.
#[derive(ParamSet)]
struct DeviceChoice {
    /// Where a tree would be grown.
    #[param(default = "cpu", incidental)]
    device: String,
}

impl LinearUpdater for Descent {
    fn configure(&mut self, params: &ParamReader) -> Result<()> {
        if !["cpu", "auto"].contains(&&*params.read::<DeviceChoice>()?.device) {
            params.warn(
                "parameter device: unused, since this updater keeps the CPU's exact sums; \
                 updater=gpu_coord_descent would use the GPU",
            );
        }
        Ok(())
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::NONE.with(Capability::RowSplit)
    }

    fn update(
        &mut self,
        round: &Round<'_>,
        output_idx: usize,
        coefficients: &mut [f32],
        margins: &mut [f32],
    ) -> Result<Margins> {
        let _phase = profile::enter("coordinate descent");
        let Round { data, context, .. } = *round;
        if self.net.total_weight == 0.0 {
            if self.top_k > 0 && !self.feature_selector.is_ranked() {
                context.warn("parameter top_k: unused, except by greedy and thrifty");
            }
            [self.net.total_weight] =
                sum_rows(data.n_rows(), context, |row| [data.targets().weight(row)])?;
        }
        let columns = match &mut self.columns {
            Some(columns) => columns,
            none => none.insert(Box::new(Columns::new(data, coefficients.len() - 1, context)?)),
        };
        columns.load(round, output_idx)?;
        let mut pass = Pass { net: &self.net, columns: &mut **columns, coefficients, context };
        pass.visit_bias()?;
        self.feature_selector.visit(&mut pass, self.top_k, round.key.named("features"))?;
        Ok(columns.add_margins(coefficients, margins))
    }

    fn reconfigure(&mut self, params: &ParamReader) -> Result<()> {
        self.apply(params)
    }
}
