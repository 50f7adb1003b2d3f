//! The figures for a survival model: curves by risk group, and calibration.

use super::figure::Figure;
use crate::analysis::survival::{Calibration, Group, Survival};
use crate::chart::{Axis, Chart, Colour, Stroke};
use crate::text;

pub(super) fn figures(survival: &Survival) -> Vec<Figure> {
    [curves(&survival.groups)]
        .into_iter()
        .chain(survival.calibration.as_ref().map(calibration))
        .collect()
}

fn curves(groups: &[Group]) -> Figure {
    let points = groups.iter().flat_map(|group| group.predicted.iter().chain(&group.observed));
    let x = Axis::spanning(points.map(|point| point[0])).titled("time");
    let mut chart = Chart::new(x, Axis::shares().titled("still without the event"));
    let mut legend = Vec::new();
    for (idx, group) in groups.iter().enumerate() {
        let (colour, name) = match idx {
            _ if groups.len() == 1 => (Colour::MAIN, "one risk"),
            0 => (Colour::MAIN, "low risk"),
            _ if idx + 1 == groups.len() => (Colour::ACCENT, "high risk"),
            _ => (Colour::Series(2), "middle risk"),
        };
        chart.line(group.observed.iter().copied(), colour, Stroke::Solid);
        chart.line(group.predicted.iter().copied(), colour, Stroke::Dashed);
        legend.push((colour, format!("{name} ({})", text::counted(group.n_rows, "row"))));
    }
    let predicted = match groups.iter().all(|group| group.predicted.is_empty()) {
        true => "The model gives only an order of risk, and no curves of its own.",
        false => "A dashed line is the mean of a group's predicted curves.",
    };
    let observed = match groups.iter().all(|group| group.observed.is_empty()) {
        true => "There are no Kaplan-Meier curves, since some rows are left- or interval-censored.",
        false => {
            "Solid steps are what happened, by the Kaplan-Meier estimate. A good model keeps the groups apart."
        }
    };
    let caption = format!("Rows are grouped by predicted risk. {predicted} {observed}");
    Figure::new("Survival by risk group", chart.finish(), caption).with_legend(legend)
}

fn calibration(Calibration { time, points }: &Calibration) -> Figure {
    let mut chart = Chart::of_shares("predicted survival", "observed survival", 1.0);
    chart.line(points.iter().copied(), Colour::MAIN, Stroke::Guide);
    for &point in points {
        let [predicted, observed] = point.map(text::percent);
        chart.marker(
            point,
            4.5,
            Colour::MAIN,
            format_args!("predicted {predicted}, observed {observed}"),
        );
    }
    let caption = "Each dot is a tenth of the rows, by risk, at the median time of the events. On the \
                   diagonal, as many lasted that long as the model predicted.";
    Figure::new(format!("Calibration at time {}", text::exact(*time)), chart.finish(), caption)
}
