//! A user of the `hedgerow` crate alone can name every type in the methods of its traits.
//!
//! The imports below fail to compile if an export is lost. The test fails if a trait comes to use a
//! type that they lack.

use std::collections::BTreeSet;
use std::path::Path;

#[expect(unused_imports)]
use hedgerow::{
    Callback, Collective, Dataset, Event, Flow, History, ParamDoc, ParamSet, ParamValue, Params,
    Reduce, Result, Targets, TrainingState,
    ndarray::{Array2, ArrayView2, ArrayViewMut2, ArrayViewMut3},
    plugin::{
        AlignedFeatures, BinMatrix, BinSplit, Booster, BoosterTrainer, Capabilities, ColumnCells,
        ColumnSums, Context, DeviceMargins, DeviceRound, DeviceUpdater, Direction, ExplainJob,
        FixedGradients, FixedPoint, Formula, GradientJob, GradientPair, GradientStats,
        HistogramBackend, IntervalRule, Kind, LinearUpdater, Link, LoadedBins, Margins, Metric,
        MetricInput, MetricSuffix, Needs, NodeRows, Objective, ParamReader, Planes, Plugin,
        RandomKey, RiskDirection, Round, Route, Row, RowLoss, RowMetric, RowSample, RowScorer,
        RowSet, SavedBooster, SavedObjective, Schedule, ScoreRule, ScreenedNode, Shape, Shortlist,
        Structure, Sums, Task, TreeJob, TreeUpdater,
    },
    survival::{SurvivalCurves, SurvivalJob, SurvivalLaw},
    tree::Tree,
};

const FROM_STD: &str = "Arc Box Debug Default Display FnMut FnOnce Item Iterator Option Range Self Send \
                        Sized String Sync Vec";

fn type_names(code: &str) -> impl Iterator<Item = &str> {
    let is_type =
        |word: &&str| word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
    code.split(|c: char| !c.is_alphanumeric()).filter(is_type)
}

/// The signatures of the items of each public trait under `folder`, with the trait's name.
fn trait_signatures(folder: &Path, found: &mut Vec<(String, String)>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            trait_signatures(&path, found);
            continue;
        }
        let source = std::fs::read_to_string(path).unwrap();
        for rest in source.split("\npub trait ").skip(1) {
            let lines = rest.lines().take_while(|&line| line != "}").map(str::trim);
            let code = lines.filter(|line| !line.starts_with("//")).collect::<Vec<_>>().join(" ");
            let items = code.split(" fn ").flat_map(|part| part.split(" const "));
            let signatures = items.filter_map(|item| item.split(['{', ';', '=']).next());
            let name = type_names(rest).next().unwrap();
            found.extend(signatures.map(|signature| (name.to_owned(), signature.to_owned())));
        }
    }
}

#[test]
fn every_type_in_an_exported_trait_is_exported() {
    let (_, imports) = include_str!("facade.rs").split_once("use hedgerow::{").unwrap();
    let exported: BTreeSet<_> = type_names(imports.split_once(';').unwrap().0).collect();
    let mut signatures = Vec::new();
    // Cargo runs tests in their package's folder.
    for folder in ["../core/src", "../train/src"] {
        trait_signatures(Path::new(folder), &mut signatures);
    }
    signatures.retain(|(name, _)| exported.contains(name.as_str()));
    assert!(signatures.iter().any(|(name, _)| name == "Callback") && signatures.len() > 100);
    for (owner, signature) in &signatures {
        for name in type_names(signature) {
            let is_known = exported.contains(name) || type_names(FROM_STD).any(|std| std == name);
            assert!(is_known, "{owner} uses {name}: export it, and import it in this file");
        }
    }
}
