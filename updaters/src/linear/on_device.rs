//! Coordinate descent whose sums over rows are computed on a GPU, in floating point.

use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{Capabilities, Device, LinearUpdater, Margins, Needs, Round};
use hedgerow_core::{Result, register_linear_updater};

use super::descent::Descent;

register_linear_updater!("gpu_coord_descent", DeviceDescent);

/// Coordinate descent with 32-bit sums on a GPU. Its model is close to `coord_descent`'s, and not
/// equal to it.
#[derive(ParamSet)]
struct DeviceDescent {
    #[param(flatten)]
    descent: Descent,
    /// Where the sums over rows are taken. The model's last digits depend on it.
    #[param(name = "device", default = "gpu")]
    device_name: String,
    #[param(skip)]
    device: Device,
    #[param(skip)]
    is_on_device: bool,
}

impl LinearUpdater for DeviceDescent {
    fn configure(&mut self, params: &ParamReader) -> Result<()> {
        self.device = Device::named("device", &self.device_name, params)?;
        Ok(())
    }

    fn capabilities(&self) -> Capabilities {
        self.descent.capabilities()
    }

    fn check_plugins(&self, needs: &Needs<'_>) -> Result<()> {
        self.device.check(needs)
    }

    fn update(
        &mut self,
        round: &Round<'_>,
        output_idx: usize,
        coefficients: &mut [f32],
        margins: &mut [f32],
    ) -> Result<Margins> {
        let Round { data, context, .. } = *round;
        if self.descent.columns.is_none() {
            let n_values = data.n_rows().saturating_mul(data.n_features());
            self.descent.columns =
                self.device.attempt(n_values, context, |backend| backend.column_sums(data))?;
            self.is_on_device = self.descent.columns.is_some();
        }
        if self.is_on_device {
            let before = coefficients.to_vec();
            match self.descent.update(round, output_idx, coefficients, margins) {
                // Only a lone worker can fall back: other workers are part way through the round.
                Err(failure) if context.is_solo() => self.device.fall_back(failure, context)?,
                done => return done,
            }
            coefficients.copy_from_slice(&before);
            (self.descent.columns, self.is_on_device) = (None, false);
        }
        self.descent.update(round, output_idx, coefficients, margins)
    }

    fn reconfigure(&mut self, params: &ParamReader) -> Result<()> {
        let old_name = self.device_name.clone();
        self.apply(params)?;
        if self.device_name != old_name {
            self.descent.columns = None;
            self.configure(params)?;
        }
        Ok(())
    }
}
