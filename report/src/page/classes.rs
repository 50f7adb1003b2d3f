//! The figures for a classifier: ROC curves, calibration and the confusion matrix.

use hedgerow_core::math::MinMax;

use super::figure::Figure;
use crate::analysis::ShownOutputs;
use crate::analysis::classes::{Classes, Confusion, Layout, OneVsRest};
use crate::chart::{Axis, Chart, Colour, Stroke};
use crate::text;

pub(super) fn figures(classes: &Classes, outputs: &ShownOutputs) -> Vec<Figure> {
    vec![
        roc(&classes.curves, outputs),
        calibration(&classes.curves, outputs),
        confusion(&classes.confusion),
    ]
}

fn roc(curves: &[OneVsRest], outputs: &ShownOutputs) -> Figure {
    let mut chart = Chart::of_shares("false positive rate", "true positive rate", 1.0);
    let mut legend = Vec::new();
    for (colour, (curve, name)) in (0..).map(Colour::Series).zip(curves.iter().zip(&outputs.names))
    {
        legend.push(match &curve.roc {
            Some(roc) => {
                chart.line(roc.points.iter().copied(), colour, Stroke::Solid);
                (colour, format!("{name}: area {:.4}", roc.area))
            }
            None => (Colour::Grey, format!("{name}: no curve, since all rows or none have it")),
        });
    }
    let mut caption =
        "As the threshold falls, the share of a class that is found against the share \
                       of the rest that is mistaken for it. The top left corner is perfect, and \
                       the diagonal is guessing."
            .to_owned();
    if outputs.n_others > 0 {
        caption += &format!(" There was no room for {} more.", text::count(outputs.n_others));
    }
    Figure::new("ROC curve", chart.finish(), caption).with_legend(legend)
}

fn calibration(curves: &[OneVsRest], outputs: &ShownOutputs) -> Figure {
    let bins = curves.iter().flat_map(|curve| &curve.calibration);
    let highest = bins.map(|bin| bin.predicted.larger(bin.observed)).fold(0.0, f64::larger);
    let mut chart = Chart::of_shares("predicted probability", "observed share", highest);
    for (colour, curve) in (0..).map(Colour::Series).zip(curves) {
        let bins = &curve.calibration;
        let total: f64 = bins.iter().map(|bin| bin.weight).sum();
        // A line through bins of a few rows would zigzag, and draw the eye to noise.
        for run in bins.split(|bin| bin.weight < 0.02 * total).filter(|run| run.len() > 1) {
            chart.line(run.iter().map(|bin| [bin.predicted, bin.observed]), colour, Stroke::Guide);
        }
        for bin in bins {
            let [predicted, observed] = [bin.predicted, bin.observed].map(text::percent);
            let tooltip = format!(
                "predicted {predicted}, observed {observed}, rows {}",
                text::amount(bin.weight)
            );
            chart.marker(
                [bin.predicted, bin.observed],
                2.5 + 7.0 * (bin.weight / total).sqrt(),
                colour,
                tooltip,
            );
        }
    }
    let caption = "Rows are put in ten bins by probability. On the diagonal, what is given 70% happens \
                   70% of the time. Larger dots hold more rows; small ones are noisy.";
    let legend = (0..).map(Colour::Series).zip(outputs.names.iter().cloned());
    Figure::new("Calibration", chart.finish(), caption).with_legend(legend)
}

fn confusion(confusion: &Confusion) -> Figure {
    let Confusion { layout, rows, columns, weights } = confusion;
    let [x_title, y_title] =
        if *layout == Layout::Labels { ["outcome", ""] } else { ["predicted", "actual"] };
    let x = Axis::named(columns.iter().cloned()).titled(x_title);
    let mut chart = Chart::new(x, Axis::named(rows.iter().cloned()).titled(y_title).reversed());
    let room = chart.width_between(0.0, 1.0);
    for (row_idx, weights) in weights.iter().enumerate() {
        let total: f64 = weights.iter().sum();
        for (column_idx, &weight) in weights.iter().enumerate() {
            let (x, y) = (column_idx as f64, row_idx as f64);
            let share = if weight > 0.0 { weight / total } else { 0.0 };
            let colour = match (layout, row_idx == column_idx) {
                _ if weight == 0.0 => Colour::Grey,
                // The merged cell of rarer classes holds both right and wrong predictions.
                (Layout::CommonClasses, true) if row_idx + 1 == rows.len() => Colour::Grey,
                (Layout::Labels, _) if matches!(column_idx, 0 | 3) => Colour::MAIN,
                (Layout::Classes | Layout::CommonClasses, true) => Colour::MAIN,
                _ => Colour::ACCENT,
            };
            let (amount, [from, to]) =
                (text::amount(weight), [&rows[row_idx], &columns[column_idx]]);
            let tooltip = format!("{from} as {to}: {amount} ({})", text::percent(share));
            chart.block(
                [[x - 0.48, y - 0.48], [x + 0.48, y + 0.48]],
                colour,
                0.1 + 0.5 * share.sqrt(),
                tooltip,
            );
            // A number that does not fit is left to the tooltip.
            match text::width(&amount) / room {
                ..0.9 => chart.label(
                    [x, y],
                    0.0,
                    if weight > 0.0 { "middle" } else { "middle soft" },
                    amount,
                ),
                ..1.4 => chart.label([x, y], 0.0, "middle small", amount),
                _ => {}
            }
        }
    }
    let caption = "How many rows of each kind got each answer, taking the likeliest as the answer. \
                   Blue is right and orange is wrong; a deeper colour is a larger share of its line.";
    Figure::new("Confusion", chart.finish(), caption)
}
