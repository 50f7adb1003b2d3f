//! The data and the objective, as every candidate sees them.
//!
//! Recipes are written for a loss whose hessian is 1 and is its true curvature. Two measurements at
//! the constant model carry them over to any other, a plugin's included.

use hedgerow_core::data::{AlignedFeatures, Schema, Targets};
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::math::MinMax;
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{self, Direction, GradientJob, SavedBooster, Task};
use hedgerow_core::random::RandomKey;
use hedgerow_core::{
    Context, Dataset, Model, NamedMetric, Params, Planes, Result, Warnings, named_metrics, sum_rows,
};
use hedgerow_train::GeneralParams;

/// The most that a learning rate is raised, to make up for a hessian above the true curvature.
const MAX_RATE_FACTOR: f64 = 5.0;

pub(crate) struct Problem<'a> {
    pub(crate) data: Dataset<'a>,
    /// The model of no rounds, from which every other one is continued.
    pub(crate) constant: Model,
    /// The user's parameters.
    pub(crate) params: Params,
    pub(crate) seed: u64,
    pub(crate) context: Context,
    metric: NamedMetric,
    /// The margins of the constant model, offsets included, and the weighted derivatives there.
    pub(crate) start: Planes<f32>,
    pub(crate) gradients: Planes<GradientPair>,
    /// The hessian that one typical row counts for in a penalty.
    pub(crate) hessian_unit: f64,
    /// How many times a learning rate is raised, since Newton steps fall that far short.
    pub(crate) rate_factor: f64,
}

impl<'a> Problem<'a> {
    /// `constant` is what the user's `params` train on `data` in no rounds.
    pub(crate) fn new(
        data: &Dataset<'a>,
        constant: Model,
        params: &Params,
        warnings: Warnings,
    ) -> Result<Self> {
        let (general, data) =
            (GeneralParams::of(params)?, data.for_continued_training(constant.schema())?.0);
        let mut reader = ParamReader::new(params.clone(), Warnings::silent());
        let last_metric = general.metrics().rchunks(1).next().unwrap_or_default();
        let metric = named_metrics(constant.objective(), last_metric, &mut reader)?.remove(0);
        let start = constant.metadata().starting_margins(data.targets())?;
        let mut problem = Self {
            gradients: Planes::zeros(0, 0)?,
            data,
            constant,
            params: params.clone(),
            seed: general.seed(),
            context: Context::solo(warnings),
            metric,
            start,
            hessian_unit: 1.0,
            rate_factor: 1.0,
        };
        problem.gradients = problem.gradients_at(&problem.start)?;
        problem.measure_objective()?;
        Ok(problem)
    }

    pub(crate) fn task(&self) -> Task {
        self.constant.objective().task()
    }

    pub(crate) fn n_outputs(&self) -> usize {
        self.constant.n_outputs()
    }

    pub(crate) fn features(&self) -> AlignedFeatures<'a> {
        AlignedFeatures::as_is(&self.data)
    }

    /// Whether the features are dense and in memory, so that encoded copies of them are affordable.
    pub(crate) fn is_dense(&self) -> bool {
        !self.data.is_paged() && !self.features().is_sparse()
    }

    pub(crate) fn is_monotone_in(&self, feature_idx: usize) -> bool {
        self.constant.constraints().monotone.get(feature_idx).is_some_and(|&sign| sign != 0)
    }

    /// The labels of some rows, in the model's classes, with their weights and groups.
    pub(crate) fn targets_of(&self, rows: &Dataset<'_>) -> Result<Targets> {
        rows.targets_for(self.constant.schema())
    }

    /// The constant model with another `schema` and `booster`, and no constraints.
    pub(crate) fn untrained(&self, schema: Schema, booster: &str) -> Result<Model> {
        let mut metadata = self.constant.metadata().clone();
        (metadata.schema, metadata.constraints) = (schema, Default::default());
        let reader = ParamReader::new(Params::new(), Warnings::silent());
        Ok(Model::from_parts(metadata, plugin::create::<dyn SavedBooster>(booster, &reader)?))
    }

    pub(crate) fn metric_name(&self) -> &str {
        &self.metric.0
    }

    /// The metric that decides when to stop and how to blend, turned so that lower is better.
    /// Where it is undefined, it is infinite.
    pub(crate) fn loss(&self, margins: &Planes<f32>, targets: &Targets) -> Result<f64> {
        let metrics = std::slice::from_ref(&self.metric);
        let scores = self.constant.metadata().scores(
            metrics,
            margins,
            targets,
            "the held-out rows",
            &self.context,
        )?;
        Ok(if scores[0].is_nan() { f64::INFINITY } else { self.score_of(scores[0]) })
    }

    /// The metric's own value for a [`loss`](Self::loss).
    pub(crate) fn score_of(&self, loss: f64) -> f64 {
        if self.metric.1.direction() == Direction::Maximize { -loss } else { loss }
    }

    /// The mean hessian of a row, for one output.
    pub(crate) fn mean_hessian(&self, output_idx: usize) -> f64 {
        let pairs = self.gradients.plane(output_idx);
        pairs.iter().map(|pair| f64::from(pair.h)).sum::<f64>() / pairs.len() as f64
    }

    fn gradients_at(&self, margins: &Planes<f32>) -> Result<Planes<GradientPair>> {
        let (mut objective, targets) =
            (self.constant.metadata().objective.clone(), self.targets_of(&self.data)?);
        let mut pairs = Planes::zeros(margins.n_rows(), margins.n_outputs())?;
        let job = GradientJob::new(margins, &targets, RandomKey::new(self.seed), &self.context);
        objective.gradients(&job, &mut pairs)?;
        if let Some(weights) = targets.weights().filter(|_| !objective.applies_weights()) {
            for output_idx in 0..pairs.n_outputs() {
                for (pair, weight) in pairs.plane_mut(output_idx).iter_mut().zip(weights) {
                    *pair = GradientPair { g: pair.g * weight, h: pair.h * weight };
                }
            }
        }
        Ok(pairs)
    }

    /// Sums the `terms` of every row and output.
    fn sum<const N: usize>(
        &self,
        terms: impl Fn(usize, usize) -> [f64; N] + Sync,
    ) -> Result<[f64; N]> {
        sum_rows(self.data.n_rows(), &self.context, |row| {
            let add =
                |sums: [f64; N], more: [f64; N]| std::array::from_fn(|idx| sums[idx] + more[idx]);
            (0..self.n_outputs()).map(|output_idx| terms(row, output_idx)).fold([0.0; N], add)
        })
    }

    fn measure_objective(&mut self) -> Result<()> {
        let [n_terms, weight, hessian, size, square] = self.sum(|row, output_idx| {
            let (pair, weight) =
                (self.gradients.plane(output_idx)[row], self.data.targets().weight(row));
            let (g, h) = (f64::from(pair.g), f64::from(pair.h));
            [1.0, weight, h, g.abs(), if weight > 0.0 { g * g / weight } else { 0.0 }]
        })?;
        let (mean_weight, mean_hessian) = (weight / n_terms, hessian / n_terms);
        let mut probe = vec![0.5; self.n_outputs()];
        self.constant.objective().transform(&mut probe, self.n_outputs());
        self.hessian_unit = match self.task() {
            Task::Binary | Task::Multiclass => mean_weight,
            _ if hessian <= 0.0 => mean_weight,
            _ if probe[0] == 0.5 => mean_hessian,
            // Behind a link, margins have no unit, and a leaf needs evidence in proportion to the
            // dispersion: a rare event's small hessian is no reason for a small penalty.
            _ => mean_hessian.larger(mean_weight * square / hessian),
        };
        let step = (0.1 * size / hessian) as f32;
        // A ranking's gradients jump as rows change places, and so show no curvature.
        if step.is_normal() && self.task() != Task::Ranking {
            let factor = hessian / self.curvature(step)?;
            self.rate_factor = if factor > 1.0 { factor.smaller(MAX_RATE_FACTOR) } else { 1.0 };
        }
        Ok(())
    }

    /// The sum of the loss's true second derivatives, by differences of its gradients a `step` to
    /// either side. Random signs cancel the terms between rows and between outputs.
    fn curvature(&self, step: f32) -> Result<f64> {
        let key = RandomKey::new(self.seed).named("curvature");
        let sign = |row: usize, output_idx: usize| {
            if key.child(output_idx as u64).bits(row as u64) & 1 == 0 { 1.0f32 } else { -1.0 }
        };
        let slope_at = |step: f32| {
            let mut margins = self.start.clone();
            for output_idx in 0..margins.n_outputs() {
                let plane = margins.plane_mut(output_idx).iter_mut().enumerate();
                plane.for_each(|(row, margin)| *margin += step * sign(row, output_idx));
            }
            let pairs = self.gradients_at(&margins)?;
            self.sum(|row, idx| [f64::from(pairs.plane(idx)[row].g * sign(row, idx))])
        };
        Ok((slope_at(step)?[0] - slope_at(-step)?[0]) / f64::from(2.0 * step))
    }
}
