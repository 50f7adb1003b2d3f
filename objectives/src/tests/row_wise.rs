//! The suite that core exports, run on every built-in loss of one margin and one label.

use hedgerow_core::Params;
use hedgerow_core::math::MinMax;
use hedgerow_core::plugin::{self, LossSuite, SavedObjective, Task};

use super::*;

fn logistic(m: f64, y: f64) -> f64 {
    m.exp().ln_1p() - y * m
}

fn poisson(m: f64, y: f64) -> f64 {
    m.exp() - y * m
}

fn gamma(m: f64, y: f64) -> f64 {
    m + y * (-m).exp()
}

fn suites() -> Vec<(&'static str, LossSuite<'static>)> {
    let suite = |name, loss: fn(f64, f64) -> f64| (name, LossSuite::new(name, loss));
    let with = |(name, suite): (_, LossSuite<'static>), param: &str, value: f64| {
        (name, suite.params(Params::new().set(param, value)))
    };
    let damped = |(name, suite): (_, LossSuite<'static>)| (name, suite.hessian_is_bound());
    let tweedie = |m: f64, y: f64| (0.75 * m).exp() / 0.75 + y * (-0.25 * m).exp() / 0.25;
    let huber = |m: f64, y: f64| 4.0 * (((m - y) / 2.0).hypot(1.0) - 1.0);
    vec![
        damped(suite("binary:hinge", |m, y| (1.0 - (2.0 * y - 1.0) * m).larger(0.0))),
        suite("binary:logistic", logistic),
        suite("binary:logitraw", logistic),
        damped(suite("count:poisson", poisson)),
        with(suite("count:poisson", poisson), "max_delta_step", 0.0),
        with(suite("reg:expectileerror", |m, y| (m - y).powi(2) / 4.0), "expectile_alpha", 0.5),
        suite("reg:gamma", gamma),
        suite("reg:logistic", logistic),
        with(suite("reg:pseudohubererror", huber), "huber_slope", 2.0),
        suite("reg:squarederror", |m, y| (m - y).powi(2) / 2.0),
        suite("reg:squaredlogerror", |m, y| (m.ln_1p() - y.ln_1p()).powi(2) / 2.0),
        with(suite("reg:tweedie", poisson), "tweedie_variance_power", 1.0),
        with(suite("reg:tweedie", tweedie), "tweedie_variance_power", 1.25),
        with(suite("reg:tweedie", gamma), "tweedie_variance_power", 2.0),
    ]
}

#[test]
fn every_row_wise_objective_passes_the_suite() {
    suites().into_iter().for_each(|(_, suite)| suite.run().unwrap());
}

#[test]
fn every_objective_of_independent_rows_has_a_loss_here() {
    let mut tested: Vec<_> = suites().into_iter().map(|(name, _)| name).collect();
    tested.extend(LOSSES.map(|loss| loss.0));
    tested.extend(asymmetric::SMOOTHED.map(|loss| loss.0));
    let params = ParamReader::new(Params::new(), Warnings::silent());
    for plugin in plugin::all_plugins().into_iter().filter(|plugin| plugin.kind == "objective") {
        let objective = plugin::create::<dyn SavedObjective>(plugin.name, &params).unwrap();
        let rows_interact = matches!(objective.task(), Task::Ranking | Task::Survival);
        assert!(rows_interact || tested.contains(&plugin.name), "{}", plugin.name);
    }
}

#[test]
fn the_suite_says_what_is_wrong() {
    let squares = |m: f64, y: f64| (m - y).powi(2);
    let cases = [
        (LossSuite::new("reg:squarederror", squares), "g is"),
        (LossSuite::new("count:poisson", poisson), "h is"),
        (LossSuite::new("reg:gamma", |_, _| f64::NAN), "rarely finite"),
        (LossSuite::new("reg:gamma", gamma).params(Params::new().set("eta", 1)), "not read"),
        (
            LossSuite::new("multi:softprob", squares).params(Params::new().set("num_class", 3)),
            "one margin",
        ),
    ];
    for (suite, expected) in cases {
        let error = suite.run().unwrap_err().to_string();
        assert!(error.starts_with("objective ") && error.contains(expected), "{error}");
    }
}
