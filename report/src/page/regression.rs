//! The figures for a regression model: residuals, quantile levels and intervals.

use super::figure::{Figure, sample_note};
use crate::analysis::ShownOutputs;
use crate::analysis::regression::{Ranges, Regression, Residuals};
use crate::chart::{Axis, Chart, Colour, Stroke};
use crate::text;

pub(super) fn figures(
    regression: &Regression,
    outputs: &ShownOutputs,
    n_rows: usize,
) -> Vec<Figure> {
    let mut figures = Vec::new();
    for residuals in &regression.residuals {
        let (name, note) = (
            &outputs.names[residuals.shown_idx],
            sample_note("dots", residuals.dots.len(), n_rows),
        );
        for mut figure in [
            against_labels(residuals, &note),
            against_predictions(residuals, &note),
            histogram(residuals),
        ] {
            if !outputs.is_single() {
                figure.heading += &format!(": {name}");
            }
            figures.push(figure);
        }
    }
    if let Some(levels) = &regression.levels {
        figures.push(shares_below(&levels.shares_below, outputs));
        figures.push(ranges(&levels.ranges, "From the lowest level to the highest", n_rows));
    }
    figures.extend(
        regression
            .intervals
            .iter()
            .map(|intervals| ranges(intervals, "Prediction intervals", n_rows)),
    );
    figures
}

fn against_labels(residuals: &Residuals, note: &str) -> Figure {
    let axis = Axis::spanning(residuals.dots.iter().flatten().copied());
    let mut chart = Chart::new(axis.clone().titled("predicted"), axis.titled("actual"));
    chart.diagonal();
    chart.dots(residuals.dots.iter().map(|&dot| (dot, Colour::MAIN)));
    let caption =
        format!("Each dot is a row. A perfect model puts them all on the diagonal.{note}");
    Figure::new("Predicted and actual", chart.finish(), caption)
}

fn against_predictions(residuals: &Residuals, note: &str) -> Figure {
    let dots = || residuals.dots.iter().map(|&[predicted, actual]| [predicted, actual - predicted]);
    let span =
        |side: usize| dots().chain(residuals.trend.iter().copied()).map(move |point| point[side]);
    let y = Axis::spanning(span(1).chain([0.0])).titled("actual − predicted");
    let mut chart = Chart::new(Axis::spanning(span(0)).titled("predicted"), y);
    chart.horizontal(0.0);
    chart.dots(dots().map(|dot| (dot, Colour::MAIN)));
    chart.line(residuals.trend.iter().copied(), Colour::ACCENT, Stroke::Solid);
    let caption = format!(
        "The orange line is the mean of each tenth of all the rows. Away from 0 it shows a bias; a \
         funnel shows errors that grow with the prediction.{note}"
    );
    Figure::new("Residuals", chart.finish(), caption)
}

fn histogram(residuals: &Residuals) -> Figure {
    let bins = &residuals.histogram;
    let x = Axis::spanning(bins.iter().flat_map(|bin| bin.0)).titled("actual − predicted");
    let y = Axis::spanning(bins.iter().map(|bin| 100.0 * bin.1).chain([0.0])).titled("% of rows");
    let mut chart = Chart::new(x, y);
    for &([low, high], share) in bins {
        let tooltip =
            format!("{} to {}: {}", text::number(low), text::number(high), text::percent(share));
        chart.block(
            [[low, 0.0], [high - 0.1 * (high - low), 100.0 * share]],
            Colour::MAIN,
            1.0,
            tooltip,
        );
    }
    let caption =
        "How common each size of error is. A long tail on the right is of rows predicted too low.";
    Figure::new("Spread of residuals", chart.finish(), caption)
}

fn shares_below(shares: &[f64], outputs: &ShownOutputs) -> Figure {
    let names = Axis::named(outputs.names.iter().cloned());
    let mut chart = Chart::of_rows(
        Axis::shares().titled("labels at or below it"),
        names,
        230.0 / shares.len().max(3) as f64,
        46.0,
    );
    for (idx, &share) in shares.iter().enumerate() {
        let (y, percent) = (idx as f64, text::percent(share));
        chart.block([[0.0, y - 0.32], [share, y + 0.32]], Colour::Series(idx), 1.0, &percent);
        chart.label([share, y], 4.0, "soft halo", percent);
    }
    let caption =
        "The share of labels at or below each output. For a quantile it should equal the level.";
    Figure::new("Labels under each level", chart.finish(), caption)
}

fn ranges(Ranges { rows, coverage }: &Ranges, heading: &str, n_rows: usize) -> Figure {
    let x = Axis::counting([0.5, rows.len() as f64 + 0.5]).titled("rows, in order of prediction");
    let y = Axis::spanning(rows.iter().flat_map(|&([low, high], label)| [low, high, label]));
    let mut chart = Chart::new(x, y.titled("label"));
    for (x, &([low, high], label)) in (1..).map(f64::from).zip(rows) {
        let [from, to, actual] = [low, high, label].map(text::number);
        let tooltip = format!("{from} to {to}; actual {actual}");
        chart.block([[x - 0.38, low], [x + 0.38, high]], Colour::MAIN, 0.3, &tooltip);
        let colour = if (low..=high).contains(&label) { Colour::MAIN } else { Colour::ACCENT };
        chart.marker([x, label], 2.8, colour, tooltip);
    }
    let caption = format!(
        "Each bar is a row's predicted range, and its dot is the label. Of all the labels, {} are \
         in range.{}",
        text::percent(*coverage),
        sample_note("bars", rows.len(), n_rows)
    );
    let legend =
        [(Colour::MAIN, "in range".to_owned()), (Colour::ACCENT, "out of range".to_owned())];
    Figure::new(heading, chart.finish(), caption).with_legend(legend)
}
