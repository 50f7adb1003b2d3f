//! The bar charts of feature importance, and the beeswarm plots of SHAP values.

use hedgerow_core::math::MinMax;

use super::figure::{Figure, Section, sample_note};
use crate::analysis::importance::{Bars, Importances, Measure};
use crate::analysis::shap::{Shap, Values};
use crate::analysis::{Analysis, ShownOutputs};
use crate::chart::{self, Axis, Chart, Colour};
use crate::markup::Element;
use crate::text;

const CATEGORY: Colour = Colour::Series(2);
const SWARM_CAPTION: &str = "Each dot is a row. To the right of the line the feature raised that \
    row's score, and to the left it lowered it. Orange on the right means that high values raise it.";

pub(super) fn section(analysis: &Analysis) -> Section {
    let outputs = &analysis.outputs;
    let mut figures: Vec<_> = analysis
        .importances
        .iter()
        .map(|importances| model_importance_figure(importances, outputs))
        .collect();
    let mut preface = "Which features the model leans on.".to_owned();
    match &analysis.shap {
        Some(Ok(shap)) if !shap.sizes.bars.is_empty() => {
            preface += " A SHAP value is how far one feature moved one row's score from the \
                        average. Scores are margins: for a classifier, log-odds.";
            if shap.is_centred {
                preface += " Here it is the feature's term less that term's mean.";
            }
            preface +=
                &sample_note("SHAP values", shap.n_rows, analysis.summary.n_rows.unwrap_or(0));
            let caption = format!(
                "How far each feature moves a row's score, on average.{}",
                rest(&shap.sizes)
            );
            let bars = bars(&shap.sizes, "mean |SHAP value|", |size| text::to_digits(size, 3));
            figures
                .push(Figure::new("Mean size of SHAP values", bars, caption).with_outputs(outputs));
            if outputs.is_single() {
                figures.push(swarm(shap, 0, "SHAP values", outputs));
            }
        }
        Some(Err(error)) => preface += &format!(" There are no SHAP values: {error}."),
        _ => {}
    }
    if figures.is_empty() {
        preface += " This model uses none, or does not show which.";
    }
    Section { id: "features", heading: "Features", preface, figures }
}

pub(super) fn swarms_by_output(shap: &Shap, outputs: &ShownOutputs) -> Option<Section> {
    let has_dots = |&idx: &usize| !outputs.is_single() && !shap.swarms[idx].is_empty();
    let drawn = (0..shap.swarms.len()).filter(has_dots);
    let figures: Vec<_> = drawn.map(|idx| swarm(shap, idx, &outputs.names[idx], outputs)).collect();
    let mut preface = SWARM_CAPTION.to_owned();
    if outputs.n_others > 0 {
        preface +=
            &format!(" There was no room for {}.", text::counted(outputs.n_others, "more output"));
    }
    (!figures.is_empty()).then_some(Section {
        id: "shap",
        heading: "SHAP values",
        preface,
        figures,
    })
}

fn model_importance_figure(
    Importances { measure, bars: ranked }: &Importances,
    outputs: &ShownOutputs,
) -> Figure {
    let (heading, drawing, caption) = match measure {
        Measure::GainPercent => (
            "Total gain",
            bars(ranked, "% of all gain", |percent| text::percent(percent / 100.0)),
            "Each feature's share of the training loss that splits removed.",
        ),
        Measure::Splits => (
            "Splits",
            bars(ranked, "splits", text::amount),
            "How often each feature is split on. The model holds no gains.",
        ),
        Measure::Coefficient => (
            "Coefficients",
            bars(ranked, if outputs.is_single() { "coefficient" } else { "|coefficient|" }, |x| {
                text::to_digits(x, 3)
            }),
            "What one unit of each feature adds to the score. They compare only if the units do.",
        ),
    };
    let figure = Figure::new(heading, drawing, format!("{caption}{}", rest(ranked)));
    if *measure == Measure::Coefficient { figure.with_outputs(outputs) } else { figure }
}

/// Sentences about the features that have no bar.
fn rest(bars: &Bars) -> String {
    let mut sentences = String::new();
    if bars.n_smaller > 0 {
        let (smaller, share) =
            (text::counted(bars.n_smaller, "more feature"), text::percent(bars.smaller_share));
        sentences += &format!(" Not shown: {smaller}, with {share} of the total.");
    }
    if bars.n_unused > 0 {
        sentences += &format!(" It is 0 for {}.", text::counted(bars.n_unused, "feature"));
    }
    sentences
}

fn bars(Bars { bars, .. }: &Bars, title: &str, show: impl Fn(f64) -> String) -> Element {
    let totals: Vec<f64> = bars.iter().map(|(_, parts)| parts.iter().sum()).collect();
    let x = Axis::spanning(totals.iter().copied().chain([0.0])).titled(title);
    let spare = totals.iter().map(|&total| text::width(&show(total))).fold(0.0, f64::larger);
    let names = Axis::named(bars.iter().map(|(name, _)| name.clone()));
    let mut chart = Chart::of_rows(x, names, row_height(bars.len()), spare);
    for (y, (name, parts)) in (0..).map(f64::from).zip(bars) {
        let mut end = 0.0;
        for (part_idx, &part) in parts.iter().enumerate() {
            let colour = if part < 0.0 { Colour::ACCENT } else { Colour::Series(part_idx) };
            let corners = [[end, y - 0.32], [end + part, y + 0.32]];
            chart.block(corners, colour, 1.0, format_args!("{name}: {}", show(part)));
            end += part;
        }
        chart.label([end.larger(0.0), y], 4.0, "soft halo", show(end));
    }
    chart.finish()
}

/// A chart with few rows gets taller rows, so that charts side by side have similar heights.
fn row_height(n_rows: usize) -> f64 {
    (230.0 / n_rows as f64).clamp(19.0, 36.0)
}

fn swarm(shap: &Shap, shown_idx: usize, heading: &str, outputs: &ShownOutputs) -> Figure {
    let effects = || shap.swarms[shown_idx].iter().map(|&idx| &shap.features[idx]);
    let x = Axis::spanning(
        effects().flat_map(|effect| effect.shap[shown_idx].iter().copied()).chain([0.0]),
    );
    let x = x.titled(format!("SHAP value for {}", outputs.names[shown_idx]));
    let names = Axis::named(effects().map(|effect| effect.name.clone()));
    let mut chart = Chart::of_rows(x, names, row_height(effects().len()).larger(25.0), 0.0);
    chart.vertical(0.0);
    let mut dots = Vec::new();
    for (y, effect) in (0..).map(f64::from).zip(effects()) {
        let values = &effect.shap[shown_idx];
        let places = values.iter().zip(chart::swarm(values, chart.x()));
        dots.extend(places.map(|(&x, offset)| [x, y + 0.38 * offset]).zip(colours(&effect.values)));
    }
    let others = [(CATEGORY, "a category"), (Colour::Grey, "missing")].into_iter();
    let others = others.filter(|(colour, _)| dots.iter().any(|dot| dot.1 == *colour));
    let legend = chart::legend(others.map(|(colour, name)| (colour, name.to_owned())));
    chart.dots(dots);
    let caption = if outputs.is_single() { SWARM_CAPTION } else { "" };
    let figure = Figure::new(heading, chart.finish(), caption);
    Figure { legend: Some(legend.child(chart::shade_key("low value", "high"))), ..figure }
}

/// Each row's colour. A number is shaded by its rank, so that outliers and infinities do not
/// distort the scale.
fn colours(values: &Values) -> Vec<Colour> {
    let numbers = match values {
        Values::Numbers(numbers, _) => numbers,
        Values::Categories { rows, .. } => {
            return rows.iter().map(|row| row.map_or(Colour::Grey, |_| CATEGORY)).collect();
        }
    };
    let mut sorted: Vec<f32> = numbers.iter().copied().filter(|value| !value.is_nan()).collect();
    sorted.sort_by(f32::total_cmp);
    let rank =
        |x: f32| (sorted.partition_point(|&y| y < x) + sorted.partition_point(|&y| y <= x)) as f64;
    let [low, high] = [sorted.first(), sorted.last()].map(|end| end.map_or(0.0, |&end| rank(end)));
    let colour = |&value: &f32| match value.is_nan() {
        true => Colour::Grey,
        false if low == high => Colour::shade(0.5),
        false => Colour::shade((rank(value) - low) / (high - low)),
    };
    numbers.iter().map(colour).collect()
}
