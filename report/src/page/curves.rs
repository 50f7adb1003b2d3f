//! The section of learning curves.

use hedgerow::Direction;

use super::figure::{Figure, Section};
use crate::analysis::curves::{Curve, Learning, MetricCurves, Trend};
use crate::chart::{Axis, Chart, Colour, Point, Stroke};
use crate::text;

pub(super) fn section(learning: &Learning) -> Option<Section> {
    let metrics = learning.metrics.iter().map(|metric| metric_figure(metric, learning.best_round));
    let figures: Vec<_> =
        metrics.chain((!learning.gains.is_empty()).then(|| gain_figure(learning))).collect();
    let mut preface = match &learning.held_out_trend {
        Some(trend) => describe(trend, learning.best_round),
        None if learning.metrics.is_empty() => {
            "The model has no held-out scores. A training log, or data with labels, would add curves."
                .to_owned()
        }
        None => "How the scores changed as rounds were added. On rows that the model was trained on \
                 they improve whether or not it overfits, so only a curve on other rows shows how \
                 many rounds to train."
            .to_owned(),
    };
    if learning.n_left_out > 0 {
        preface += &format!(
            " There was no room for {}.",
            text::counted(learning.n_left_out, "more curve")
        );
    }
    (!figures.is_empty()).then_some(Section {
        id: "learning",
        heading: "Learning",
        preface,
        figures,
    })
}

/// What the held-out curve says about the number of rounds.
fn describe(Trend { set, metric, best, last }: &Trend, best_round: Option<usize>) -> String {
    let ([round, value], [last_round, last_value]) = (*best, *last);
    let advice = match () {
        _ if round == last_round => "That is the last round, so more rounds may help.".to_owned(),
        _ if best_round.is_some() => "Early stopping kept the model as it was then.".to_owned(),
        _ => format!(
            "It was {} by round {last_round}, so the later rounds overfit. Train fewer, or stop early.",
            text::number(last_value)
        ),
    };
    format!("The best {metric} ({set}) was {}, at round {round}. {advice}", text::number(value))
}

fn metric_figure(metric: &MetricCurves, best_round: Option<usize>) -> Figure {
    let points: Vec<Point> =
        metric.curves.iter().flat_map(|curve| curve.points.iter().copied()).collect();
    let y = Axis::spanning(points.iter().map(|point| point[1])).titled(&metric.metric);
    let mut chart = by_round(&points, y, best_round);
    let describe = |curve: &Curve| match curve.best {
        Some([round, value]) => format!("{}: {} at round {round}", curve.set, text::number(value)),
        None => curve.set.clone(),
    };
    for curve in &metric.curves {
        // The report's data may also be a set in the log, so alternate sets are dashed to keep both
        // visible.
        let stroke = if curve.set_idx % 2 == 0 { Stroke::Solid } else { Stroke::Dashed };
        chart.line(curve.points.iter().copied(), Colour::Series(curve.set_idx), stroke);
    }
    for (curve, best) in metric.curves.iter().filter_map(|curve| Some((curve, curve.best?))) {
        chart.marker(best, 4.5, Colour::Series(curve.set_idx), describe(curve));
    }
    let caption = match metric.direction {
        Some(Direction::Minimize) => "Lower is better. A dot marks each curve's best point.",
        Some(Direction::Maximize) => "Higher is better. A dot marks each curve's best point.",
        None => "Its value after each round.",
    };
    let legend = metric.curves.iter().map(|curve| (Colour::Series(curve.set_idx), describe(curve)));
    Figure::new(format!("{} by round", metric.metric), chart.finish(), caption).with_legend(legend)
}

fn gain_figure(learning: &Learning) -> Figure {
    let y = Axis::spanning(learning.gains.iter().map(|point| point[1]).chain([0.0]));
    let mut chart = by_round(&learning.gains, y.titled("total gain"), learning.best_round);
    chart.line(learning.gains.iter().copied(), Colour::MAIN, Stroke::Solid);
    let caption = "How much each round's splits promised to lower the loss on the training rows. \
                   Where it nears 0, further rounds find little to learn.";
    Figure::new("Loss reduction by round", chart.finish(), caption)
}

fn by_round(points: &[Point], y: Axis, best_round: Option<usize>) -> Chart {
    let mut chart =
        Chart::new(Axis::counting(points.iter().map(|point| point[0])).titled("round"), y);
    let [first, last] = chart.x().ends();
    if let Some(round) =
        best_round.map(|round| round as f64).filter(|round| (first..last).contains(round))
    {
        let ([bottom, top], is_late) = (chart.y().ends(), chart.x().share(round) > 0.5);
        let (shift, class) = if is_late { (-5.0, "soft halo end") } else { (5.0, "soft halo") };
        chart.vertical(round);
        chart.label(
            [round, top - 0.3 * (top - bottom)],
            shift,
            class,
            format_args!("best round: {round}"),
        );
    }
    chart
}
