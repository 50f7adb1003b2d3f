//! The builder of a job, and its steps in order.

use std::time::Duration;

use hedgerow_core::{
    Dataset, Error, HeldOutScores, Model, Params, Planes, Result, SetScores, Warnings,
};
use hedgerow_train::{Flow, GeneralParams, Training, UnknownParams, table_fingerprint};

use crate::assemble::assemble;
use crate::blend::{Blend, blend};
use crate::candidate::{Candidate, Shared};
use crate::encoding::Encoding;
use crate::folds::{FoldsBy, Splitter, pick};
use crate::linear::Design;
use crate::outcome::{Choice, Outcome};
use crate::problem::Problem;
use crate::progress::{Monitor, Progress, Report};
use crate::recipes::{Effort, Plan};
use crate::{copies, leaks};

const DEFAULT_COVERAGE: f64 = 0.9;
/// The model's attribute that says what was chosen.
const CHOICES: &str = "auto";
/// The parameters that would make a candidate something other than a sum of one tree for each round
/// and output, and the one value that each may have.
const FIXED_PARAMS: [(&str, &str); 4] = [
    ("booster", "gbtree"),
    ("multi_strategy", "one_output_per_tree"),
    ("num_parallel_tree", "1"),
    ("process_type", "default"),
];

/// A job that chooses its own settings. With no time limit, its model is the same on any threads.
///
/// ```
/// # use hedgerow_auto::{Auto, Effort};
/// # use hedgerow_core::{Dataset, Params};
/// # fn example(data: &Dataset<'_>) -> hedgerow_core::Result<()> {
/// let params = Params::new().set("objective", "count:poisson");
/// let outcome = Auto::new(&params).effort(Effort::Best).run(data)?;
/// println!("{outcome}");
/// outcome.model.save("claims.hedgerow")
/// # }
/// ```
#[must_use]
pub struct Auto<'a> {
    params: Params,
    effort: Effort,
    time_limit: Option<Duration>,
    folds_by: FoldsBy,
    coverage: Option<f64>,
    report: Report<'a>,
    warnings: Warnings,
    unknown_params: UnknownParams,
}

impl<'a> Auto<'a> {
    /// `params` are those of [`Training`], such as the objective, constraints, `seed` and `nthread`.
    /// The last `eval_metric` decides between models. A parameter of the trees holds for every
    /// candidate, in place of its own.
    pub fn new(params: &Params) -> Self {
        Self {
            params: params.clone(),
            effort: Effort::default(),
            time_limit: None,
            folds_by: FoldsBy::default(),
            coverage: None,
            report: Box::new(|_| Ok(Flow::Continue)),
            warnings: Warnings::default(),
            unknown_params: UnknownParams::Refuse,
        }
    }

    /// Sets how much time to spend.
    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    /// Stops training once this much time has gone, and gives the best model so far.
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// Has the folds follow groups or time.
    pub fn folds_by(self, folds_by: FoldsBy) -> Self {
        Self { folds_by, ..self }
    }

    /// Sets the share of the labels that the model's intervals, or its sets of classes, are to hold.
    /// By default it is 0.9, and a model that can have neither goes without.
    pub fn intervals(self, coverage: f64) -> Self {
        Self { coverage: Some(coverage), ..self }
    }

    /// Calls `report` some twenty times a second, on the thread that calls [`run`](Self::run). If it
    /// says to stop, the job gives the best model so far.
    pub fn progress(self, report: impl FnMut(&Progress) -> Result<Flow> + 'a) -> Self {
        Self { report: Box::new(report), ..self }
    }

    /// As [`Training::warnings`].
    pub fn warnings(self, warnings: Warnings) -> Self {
        Self { warnings, ..self }
    }

    /// As [`Training::unknown_params`].
    pub fn unknown_params(self, unknown_params: UnknownParams) -> Self {
        Self { unknown_params, ..self }
    }

    /// Trains on `data`, which one worker must hold, and not only as bins.
    pub fn run(self, data: &Dataset<'_>) -> Result<Outcome> {
        let Self {
            params,
            effort,
            time_limit,
            folds_by,
            coverage,
            report,
            warnings,
            unknown_params,
        } = self;
        check(&params, data)?;
        let general = GeneralParams::of(&params)?;
        let (warnings, mut monitor) =
            (general.warnings(&warnings), Monitor::new(report, time_limit, general.n_threads()));
        let constant_of = |data: &Dataset<'_>| {
            let training = Training::new(&params, 0).warnings(warnings.clone());
            Result::<_>::Ok(training.unknown_params(unknown_params).run(data)?.model)
        };
        let mut constant = constant_of(data)?;
        coverage.map(|coverage| constant.metadata().check_can_calibrate(coverage)).transpose()?;
        let may_reorder = matches!(folds_by, FoldsBy::Row)
            && data.targets().groups().is_none()
            && !data.is_paged();
        let merged =
            may_reorder.then(|| monitor.in_pool(|| copies::merged(data))).transpose()?.flatten();
        if let Some(merged) = &merged {
            constant = constant_of(merged)?;
        }
        let rows = merged.as_ref().unwrap_or(data);
        let plan = Plan::new(effort, rows.n_rows());
        let shared = monitor.in_pool(|| {
            share(Problem::new(rows, constant, &params, warnings.clone())?, folds_by, &plan)
        })?;
        let start = pick(&shared.problem.start, &shared.splitter.scored)?;
        let constant_loss = monitor.in_pool(|| shared.loss(&start))?;

        let (metric, score) =
            (shared.problem.metric_name().to_owned(), shared.problem.score_of(constant_loss));
        monitor.progress =
            Progress { n_candidates: plan.recipes.len(), metric, score, ..Progress::default() };
        monitor.best_loss = constant_loss;
        let mut candidates = Vec::new();
        for (candidate_idx, recipe) in plan.recipes.iter().enumerate() {
            if !monitor.is_stopped {
                monitor.progress.candidate_idx = candidate_idx;
                candidates.push(shared.train(recipe, plan.max_rounds, &mut monitor)?);
            }
        }
        let is_cut_short = monitor.is_stopped;
        monitor.in_pool(|| {
            let margins: Vec<_> = candidates.iter().map(|candidate| &candidate.margins).collect();
            let blend = blend(&start, &margins, |margins| shared.loss(margins))?;
            let mut model = assemble(&shared, &candidates, &blend.weights)?;
            model.finalize(&shared.problem.data, &shared.problem.context)?;
            calibrate(&mut model, &blend.margins, &shared, coverage)?;
            let outcome = account(model, &shared, &candidates, &blend, constant_loss, data)?;
            Ok(Outcome { is_cut_short, ..outcome })
        })
    }
}

fn check(params: &Params, data: &Dataset<'_>) -> Result<()> {
    for (name, value) in FIXED_PARAMS {
        if let Some(given) = params.get(name).filter(|given| given.trim() != value) {
            return Err(Error::param(
                name,
                format!("got {given}, but a model that tunes itself needs {value}"),
            ));
        }
    }
    let obstacle = match data.prebinned_max_bin() {
        _ if !data.context().everyone().is_solo() => "runs on one worker",
        Some(_) => "needs the features' values, and the data holds only bins",
        None => return Ok(()),
    };
    Err(Error::data(format!("a model that tunes itself {obstacle}")))
}

fn share<'a>(problem: Problem<'a>, folds_by: FoldsBy, plan: &Plan) -> Result<Shared<'a>> {
    let splitter = Splitter::new(&problem, folds_by, plan)?;
    let encoding = Encoding::new(&problem)?;
    let design = Design::new(&problem, &encoding.pooled_features())?;
    let targets = match splitter.scored.len() == problem.data.n_rows() {
        true => problem.targets_of(&problem.data)?,
        false => problem.targets_of(&splitter.select(&problem.data, &splitter.scored)?)?,
    };
    Ok(Shared { problem, splitter, encoding, design, targets })
}

/// Gives the model intervals or sets of classes, from its out-of-fold `margins`.
fn calibrate(
    model: &mut Model,
    margins: &Planes<f32>,
    shared: &Shared<'_>,
    coverage: Option<f64>,
) -> Result<()> {
    let (rounds, share) = (model.default_rounds(), coverage.unwrap_or(DEFAULT_COVERAGE));
    let outcome = model.calibrate_on_margins(
        margins,
        rounds,
        &shared.targets,
        share,
        &shared.problem.context,
    );
    // Unless they were asked for, an objective that has none, or too few rows, is no failure.
    if coverage.is_some() { outcome } else { Ok(()) }
}

/// Describes the `model`, warns of leaks, and has the model keep its scores on `table`.
fn account(
    model: Model,
    shared: &Shared<'_>,
    candidates: &[Candidate<'_>],
    blend: &Blend,
    constant_loss: f64,
    table: &Dataset<'_>,
) -> Result<Outcome> {
    let problem = &shared.problem;
    let choice = |(candidate, &weight): (&Candidate<'_>, &f32)| Choice {
        weight,
        score: problem.score_of(candidate.loss),
        n_rounds: candidate.n_rounds,
        params: candidate.params.clone(),
        has_linear_start: candidate.linear_share > 0.0,
    };
    let mut outcome = Outcome {
        metric: problem.metric_name().to_owned(),
        score: problem.score_of(blend.loss),
        constant_score: problem.score_of(constant_loss),
        n_scored_rows: shared.splitter.scored.len(),
        choices: candidates.iter().zip(&blend.weights).map(choice).collect(),
        suspicious_features: leaks::find(problem, &model)?,
        is_cut_short: false,
        folds: shared.splitter.describe(),
        model,
    };
    for &feature_idx in &outcome.suspicious_features {
        let feature = outcome.model.schema().describe_feature(feature_idx);
        problem.context.warn(format!(
            "{feature} alone predicts the label suspiciously well; leave it out if it is not known \
             before the label is"
        ));
    }
    let set = SetScores {
        name: "out of fold".to_owned(),
        n_rows: outcome.n_scored_rows,
        scores: vec![(outcome.metric.clone(), outcome.score)],
        first_round: 0,
        curves: Vec::new(),
    };
    let table_fingerprint = table_fingerprint(table, outcome.model.schema())?;
    outcome.model.set_held_out_scores(Some(HeldOutScores { table_fingerprint, sets: vec![set] }));
    let choices = outcome.describe_choices();
    outcome.model.set_attribute(CHOICES, Some(&choices));
    Ok(outcome)
}
