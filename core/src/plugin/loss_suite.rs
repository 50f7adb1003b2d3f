//! A test suite for any objective whose rows are independent, built in or not.

use ndarray::Array2;

use super::objective::{GradientJob, SavedObjective};
use super::registry::create;
use crate::data::Targets;
use crate::gradients::GradientPair;
use crate::math::MinMax;
use crate::params::ParamReader;
use crate::random::RandomKey;
use crate::{Context, Dataset, Error, Params, Planes, Result, Warnings};

/// The test labels. An objective is tried on the ones that it accepts.
const LABELS: [f32; 9] = [-2.5, -0.5, 0.0, 0.25, 0.7, 1.0, 2.0, 3.0, 6.5];
const N_ROWS: usize = 501;
/// The spacing of the finite differences.
const STEP: f64 = 1e-3;
/// The tolerance, relative to the value or to 1 if that is larger. It allows for an objective's
/// 32-bit floats.
const TOLERANCE: f64 = 1e-5;

/// Tests a registered objective against its loss, written out plainly in `f64`.
///
/// | Test | What must hold |
/// |---|---|
/// | Derivatives | `g` is the loss's slope and `h` its curvature, or 0 where that is negative. Kinks are passed over |
/// | Weights | Whole weights give the start that repeated rows give, and enter the gradients just if the objective says so |
/// | Start | It is the best constant, or [one Newton step](super::newton_step) from zero |
/// | Formula | If there is one, it gives the bits of the gradients |
/// | Extremes | Every finite margin has a finite prediction |
/// | Saving | Once saved and loaded, it has the same parameters, gradients and predictions |
///
/// ```no_run
/// # use hedgerow_core::plugin::LossSuite;
/// LossSuite::new("reg:squarederror", |margin, label| (margin - label).powi(2) / 2.0).run()?;
/// # Ok::<(), hedgerow_core::Error>(())
/// ```
#[must_use]
pub struct LossSuite<'a> {
    name: &'a str,
    loss: Box<dyn Fn(f64, f64) -> f64 + 'a>,
    params: Params,
    hessian_is_bound: bool,
}

impl<'a> LossSuite<'a> {
    /// The suite for the objective `name`, which should minimise `loss(margin, label)`.
    pub fn new(name: &'a str, loss: impl Fn(f64, f64) -> f64 + 'a) -> Self {
        Self { name, loss: Box::new(loss), params: Params::new(), hessian_is_bound: false }
    }

    /// Gives the objective these parameters, in place of its defaults.
    pub fn params(self, params: Params) -> Self {
        Self { params, ..self }
    }

    /// Lets `h` exceed the curvature, as it does in an objective that damps its steps.
    pub fn hessian_is_bound(self) -> Self {
        Self { hessian_is_bound: true, ..self }
    }

    /// Runs every test. The error says which failed first, and on what numbers.
    pub fn run(self) -> Result<()> {
        self.check().map_err(|error| Error::other(format!("objective {}: {error}", self.name)))
    }

    fn check(&self) -> Result<()> {
        let params = ParamReader::new(self.params.clone(), Warnings::silent());
        let mut objective = create::<dyn SavedObjective>(self.name, &params)?;
        if let Some(name) = params.unused().first() {
            return Err(Error::param(name, "the objective does not read it"));
        }
        let rows = Rows::accepted_by(&*objective)?;
        objective.prepare(&rows.targets()?, None, &Context::default())?;
        require(objective.n_outputs(1) == 1, || "the suite needs one margin a label".to_owned())?;
        self.check_derivatives(&mut *objective, &rows)?;
        check_weights(&mut *objective, &rows)?;
        self.check_start(&mut *objective, &rows)?;
        check_formula(&mut *objective, &rows)?;
        check_extremes(&*objective)?;
        check_saving(&mut *objective, &rows)
    }

    fn check_derivatives(&self, objective: &mut dyn SavedObjective, rows: &Rows) -> Result<()> {
        let pairs = gradients(objective, &rows.margins, &targets(&rows.labels, None)?)?;
        let mut n_smooth = 0;
        for ((pair, &margin), &label) in pairs.iter().zip(&rows.margins).zip(&rows.labels) {
            let loss = |steps: f64| (self.loss)(f64::from(margin) + steps * STEP, label.into());
            let curvature =
                |span: f64| (loss(span) - 2.0 * loss(0.0) + loss(-span)) / (span * STEP).powi(2);
            // Only across a kink does the estimate depend on the spacing.
            if !is_close(curvature(1.0), curvature(2.0)) {
                continue;
            }
            n_smooth += 1;
            let (slope, curvature) = ((loss(1.0) - loss(-1.0)) / (2.0 * STEP), curvature(1.0));
            let (g, h) = (f64::from(pair.g), f64::from(pair.h));
            let place = || format!("at margin {margin} and label {label}");
            require(is_close(g, slope), || format!("{}, g is {g}, not {slope}", place()))?;
            let least = curvature.larger(0.0);
            let fits = is_close(h, least) || (self.hessian_is_bound && h.is_finite() && h > least);
            require(fits && h >= 0.0, || format!("{}, h is {h}, not {least}", place()))?;
        }
        require(n_smooth >= N_ROWS / 4, || "the loss is rarely finite and smooth".to_owned())
    }

    fn check_start(&self, objective: &mut dyn SavedObjective, rows: &Rows) -> Result<()> {
        let targets = rows.targets()?;
        let base_score = objective.base_score(&targets, &Context::default())?;
        let (&[score], &[start]) = (&base_score[..], &objective.link(&base_score)?[..]) else {
            return Err(Error::other(format!("the start is {base_score:?}, not one number")));
        };
        let total = |shift: f64| {
            rows.weighted_sum(|row| (self.loss)(f64::from(start) + shift, rows.labels[row].into()))
        };
        let is_best = [-STEP, STEP].iter().all(|&shift| total(0.0) <= total(shift));

        let pairs = gradients(objective, &[0.0; N_ROWS], &self::targets(&rows.labels, None)?)?;
        let g = rows.weighted_sum(|row| pairs[row].g.into());
        let h = rows.weighted_sum(|row| pairs[row].h.into());
        let stepped = predictions(objective, &[(-g / h) as f32])[0];
        require(is_best || is_close(score.into(), stepped.into()), || {
            format!("the start, {score}, is neither the best constant nor one step, {stepped}")
        })
    }
}

fn check_weights(objective: &mut dyn SavedObjective, rows: &Rows) -> Result<()> {
    let (weighted, context) = (rows.targets()?, Context::default());
    let copies = |(&label, &weight): (&f32, &f32)| std::iter::repeat_n(label, weight as usize);
    let repeated: Vec<f32> = rows.labels.iter().zip(&rows.weights).flat_map(copies).collect();
    let by_weight = objective.base_score(&weighted, &context)?;
    let by_repeats = objective.base_score(&targets(&repeated, None)?, &context)?;
    require(
        by_weight.iter().zip(&by_repeats).all(|(&a, &b)| is_close(a.into(), b.into())),
        || {
            format!(
                "the start is {by_weight:?} with weights, but {by_repeats:?} with repeated rows"
            )
        },
    )?;

    let plain = gradients(objective, &rows.margins, &targets(&rows.labels, None)?)?;
    let pairs = gradients(objective, &rows.margins, &weighted)?;
    for ((pair, plain), &weight) in pairs.iter().zip(plain).zip(&rows.weights) {
        let factor = if objective.applies_weights() { weight } else { 1.0 };
        let scales = |value: f32, plain: f32| is_close(value.into(), (plain * factor).into());
        require(scales(pair.g, plain.g) && scales(pair.h, plain.h), || {
            format!("a weight of {weight} turns {plain:?} into {pair:?}; see applies_weights")
        })?;
    }
    Ok(())
}

fn check_formula(objective: &mut dyn SavedObjective, rows: &Rows) -> Result<()> {
    let Some(formula) = objective.formula() else { return Ok(()) };
    let bits = |pair: GradientPair| [pair.g, pair.h].map(|x| (!x.is_nan()).then(|| x.to_bits()));
    for scale in [1.0, 40.0] {
        let margins: Vec<f32> = rows.margins.iter().map(|margin| margin * scale).collect();
        let pairs = gradients(objective, &margins, &targets(&rows.labels, None)?)?;
        for ((pair, margin), &label) in pairs.into_iter().zip(margins).zip(&rows.labels) {
            let own = formula.evaluate(&[margin], &[label])[0];
            require(bits(own) == bits(pair), || {
                format!(
                    "at margin {margin} and label {label}, the formula gives {own:?}, not {pair:?}"
                )
            })?;
        }
    }
    Ok(())
}

fn check_extremes(objective: &dyn SavedObjective) -> Result<()> {
    let margins = [f32::MIN, -1e4, -100.0, 0.0, 100.0, 1e4, f32::MAX];
    margins.iter().zip(predictions(objective, &margins)).try_for_each(|(margin, prediction)| {
        require(prediction.is_finite(), || format!("the margin {margin:e} predicts {prediction}"))
    })
}

fn check_saving(objective: &mut (dyn SavedObjective + 'static), rows: &Rows) -> Result<()> {
    let bytes = rmp_serde::to_vec_named(&*objective).map_err(Error::other)?;
    let mut loaded: Box<dyn SavedObjective> =
        rmp_serde::from_slice(&bytes).map_err(Error::other)?;
    loaded.check_params()?;
    let (margins, targets) = (&rows.margins, rows.targets()?);
    let lost = match () {
        _ if loaded.params() != objective.params() => "parameters",
        _ if predictions(&*loaded, margins) != predictions(objective, margins) => "predictions",
        _ if gradients(&mut *loaded, margins, &targets)?
            != gradients(objective, margins, &targets)? =>
        {
            "gradients"
        }
        _ => return Ok(()),
    };
    Err(Error::other(format!("saving and loading changes its {lost}")))
}

/// Seeded rows, with whole weights from 0 to 3.
struct Rows {
    labels: Vec<f32>,
    margins: Vec<f32>,
    weights: Vec<f32>,
}

impl Rows {
    fn accepted_by(objective: &dyn SavedObjective) -> Result<Self> {
        let accepts = |&label: &f32| {
            targets(&[label], None).is_ok_and(|one| objective.check_labels(&one).is_ok())
        };
        let accepted: Vec<f32> = LABELS.into_iter().filter(accepts).collect();
        require(!accepted.is_empty(), || format!("it accepts none of the labels {LABELS:?}"))?;
        let draws = || (0..N_ROWS as u64).map(RandomKey::new);
        // The larger of two draws, so that no symmetry puts the best constant at zero.
        let pick =
            |draw: RandomKey| draw.below(0, accepted.len()).max(draw.below(1, accepted.len()));
        Ok(Self {
            labels: draws().map(|draw| accepted[pick(draw)]).collect(),
            margins: draws().map(|draw| draw.uniform(2) as f32 * 6.0 - 3.0).collect(),
            weights: draws().map(|draw| draw.below(3, 4) as f32).collect(),
        })
    }

    fn targets(&self) -> Result<Targets> {
        targets(&self.labels, Some(&self.weights))
    }

    fn weighted_sum(&self, term: impl Fn(usize) -> f64) -> f64 {
        self.weights.iter().enumerate().map(|(row, &weight)| f64::from(weight) * term(row)).sum()
    }
}

fn targets(labels: &[f32], weights: Option<&[f32]>) -> Result<Targets> {
    let mut data = Dataset::new(Array2::<f32>::zeros((labels.len(), 1)))?.with_labels(labels)?;
    if let Some(weights) = weights {
        data = data.with_weights(weights)?;
    }
    Ok(data.targets().clone())
}

fn gradients(
    objective: &mut dyn SavedObjective,
    margins: &[f32],
    targets: &Targets,
) -> Result<Vec<GradientPair>> {
    let (mut planes, mut out) = (Planes::zeros(N_ROWS, 1)?, Planes::zeros(N_ROWS, 1)?);
    planes.plane_mut(0).copy_from_slice(margins);
    let context = Context::default();
    objective
        .gradients(&GradientJob::new(&planes, targets, RandomKey::new(0), &context), &mut out)?;
    Ok(out.plane(0).to_vec())
}

fn predictions(objective: &dyn SavedObjective, margins: &[f32]) -> Vec<f32> {
    let mut values = margins.to_vec();
    objective.transform(&mut values, 1);
    values
}

fn is_close(value: f64, expected: f64) -> bool {
    expected.is_finite() && (value - expected).abs() <= TOLERANCE * expected.abs().larger(1.0)
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::other(problem())) }
}
