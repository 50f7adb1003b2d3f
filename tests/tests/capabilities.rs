//! Every plugin does what its `Capabilities` declare, and is refused for the rest.

use hedgerow::plugin::{Capability, Needs, ParamReader, Round, TreeJob, TreeUpdater};
use hedgerow::tree::Tree;
use hedgerow::{Dataset, Pager, Paging, Params, Result, Training, Warnings, all_plugins, plugin};
use hedgerow_core::on_threads;

use crate::support::{Table, assert_refused, params};

const REGRESSION: &str = "reg:squarederror";

fn numeric() -> Table {
    Table::mixed(60, 1).strip(0..8)
}

/// Trains `n_rounds` in a job that has just one `need`, and returns one worker's outcome.
fn train_with(need: Capability, pairs: &str, n_rounds: usize) -> Result<()> {
    let train = |more: &str, data: &Dataset<'_>| {
        hedgerow::train(&params(&format!("{pairs} verbosity=0 {more}")), data, n_rounds).map(drop)
    };
    let data = numeric().dense(REGRESSION);
    match need {
        Capability::RowSplit => {
            on_threads(2, |worker| train("", &data.clone().join(worker)?)).swap_remove(0)
        }
        Capability::ColumnSplit => {
            on_threads(2, |worker| train("", &data.clone().join_columns(worker)?)).swap_remove(0)
        }
        Capability::Pages => {
            let mut pager = Pager::new(Paging::new(1 << 30))?;
            pager.push(&data)?;
            train("", &pager.finish()?)
        }
        Capability::Prebinned => train("", &data.to_binned(256, 1)?),
        Capability::Categorical => train("", &Table::mixed(60, 1).dense(REGRESSION)),
        Capability::VectorLeaves => train(
            "objective=multi:softprob multi_strategy=multi_output_tree",
            &numeric().dense("multi:softprob"),
        ),
        other => panic!("no job needs {other:?}"),
    }
}

#[test]
fn boosters_and_tree_updaters_train_as_declared_or_are_refused_before_any_round() {
    for plugin in all_plugins() {
        let pairs = match plugin.kind {
            "booster" => format!("booster={}", plugin.name),
            "tree updater" => format!("updater=grow_quantile_histmaker,{}", plugin.name),
            _ => continue,
        };
        for &need in Capability::ALL {
            if plugin.capabilities.unwrap().contains(need) {
                train_with(need, &pairs, 2).unwrap_or_else(|error| panic!("{pairs}: {error}"));
            // Only a booster of trees reads `multi_strategy`, and so can need vector leaves.
            } else if (plugin.kind, need) != ("booster", Capability::VectorLeaves) {
                let subject = format!("{} cannot work", plugin.name);
                assert_refused(train_with(need, &pairs, 0), &[&subject]);
            }
        }
    }
}

#[test]
fn a_refusal_names_the_plugin_the_need_and_what_would_work() {
    for (need, pairs, message) in [
        (
            Capability::RowSplit,
            "tree_method=exact",
            "parameter tree_method: exact (grow_colmaker) cannot work with rows split among several \
             workers; use tree_method=approx, auto or hist, or train on one worker",
        ),
        (
            Capability::Prebinned,
            "updater=grow_histmaker",
            "parameter updater: grow_histmaker cannot work with data that holds only bins; use \
             tree_method=auto or hist, or give the data unbinned",
        ),
        (
            Capability::ColumnSplit,
            "updater=grow_histmaker,refresh",
            "parameter updater: refresh cannot work under a column split; leave it out, or split \
             the rows instead",
        ),
        (
            Capability::Categorical,
            "booster=gblinear",
            "parameter booster: gblinear cannot work with categorical features, such as column 8; \
             use booster=dart or gbtree, or give a column for each category",
        ),
    ] {
        assert_eq!(train_with(need, pairs, 1).unwrap_err().to_string(), message);
    }
}

#[test]
fn an_updater_that_is_chosen_between_rounds_is_checked_too() {
    let method = |round| Params::new().set("tree_method", if round < 2 { "hist" } else { "exact" });
    let data = Table::mixed(60, 1).dense(REGRESSION);
    let outcome = Training::new(&Params::new(), 3).schedule(method).run(&data);
    assert_refused(outcome, &["exact", "categorical"]);
}

#[test]
fn an_updater_refuses_a_job_that_its_booster_did_not_check() {
    let reader = ParamReader::new(Params::new(), Warnings::silent());
    let mut exact = plugin::create::<dyn TreeUpdater>("grow_colmaker", &reader).unwrap();
    let (data, context) = (Table::mixed(60, 1).dense(REGRESSION), plugin::Context::default());
    assert_refused(exact.check_plugins(&Needs::new(&data, &context)), &["categorical"]);
    let gradients = plugin::Planes::zeros(60, 1).unwrap();
    let round = Round::new(&data, &gradients, None, plugin::RandomKey::new(0), &context);
    let outcome = exact.update(&TreeJob::new(&round, 0, 0), &mut Tree::new(1), None);
    assert_refused(outcome, &["categorical"]);
}
