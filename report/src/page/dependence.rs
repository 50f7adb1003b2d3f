//! SHAP dependence plots: each row's SHAP value against its feature's value.

use super::figure::{Figure, Section};
use crate::analysis::ShownOutputs;
use crate::analysis::shap::{FeatureShap, Shap, Values};
use crate::chart::{self, Axis, Chart, Colour, extent};
use crate::text;
use crate::value_format::ValueFormat;

/// A numeric feature with at most this many distinct values is drawn as if it were categorical.
const MAX_FEW: usize = 5;

/// Where each row lies along the x axis.
struct Layout {
    axis: Axis,
    places: Vec<Place>,
    /// The ends of each strip, which holds a beeswarm for one category or special value.
    strips: Vec<[f64; 2]>,
    caption: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    At(f64),
    InStrip(usize),
}

pub(super) fn section(shap: &Shap, outputs: &ShownOutputs) -> Option<Section> {
    let figure = |(idx, shown): &(usize, Vec<usize>)| figure(&shap.features[*idx], shown, outputs);
    let figures: Vec<_> = shap.dependences.iter().map(figure).collect();
    let preface = "How the strongest features act. Each dot is a row, placed by its value and by how \
                   far that moved its score. A vertical spread means that other features have a say. \
                   This describes the model, not cause and effect.";
    let preface = preface.to_owned();
    (!figures.is_empty()).then_some(Section {
        id: "dependence",
        heading: "Dependence",
        preface,
        figures,
    })
}

fn figure(effect: &FeatureShap, shown: &[usize], outputs: &ShownOutputs) -> Figure {
    let Layout { axis, places, strips, caption } = match &effect.values {
        Values::Numbers(values, format) => {
            Layout::of_few(values, *format).unwrap_or_else(|| Layout::of_numbers(values, *format))
        }
        Values::Categories { names, rows } => Layout::of_categories(names, rows),
    };
    let y =
        Axis::spanning(shown.iter().flat_map(|&idx| effect.shap[idx].iter().copied()).chain([0.0]));
    let mut chart = Chart::new(axis.titled(&effect.name), y.titled("SHAP value"));
    chart.horizontal(0.0);
    if places.iter().any(|place| matches!(place, Place::At(_))) {
        strips.iter().for_each(|strip| chart.vertical(strip[0]));
    }
    let mut dots = Vec::new();
    for &shown_idx in shown {
        let rows = || places.iter().zip(&effect.shap[shown_idx]);
        let mut points: Vec<_> = rows()
            .filter_map(|(place, &y)| if let Place::At(x) = *place { Some([x, y]) } else { None })
            .collect();
        for (strip_idx, &[start, end]) in strips.iter().enumerate() {
            let heights: Vec<f64> = rows()
                .filter(|row| *row.0 == Place::InStrip(strip_idx))
                .map(|row| *row.1)
                .collect();
            let place = |(offset, y)| [start.midpoint(end) + 0.32 * (end - start) * offset, y];
            points.extend(chart::swarm(&heights, chart.y()).into_iter().zip(heights).map(place));
        }
        dots.extend(points.into_iter().map(|point| (point, Colour::Series(shown_idx))));
    }
    chart.dots(dots);
    let figure = Figure::new(&effect.name, chart.finish(), caption);
    let is_drawn = |(idx, _): &(usize, _)| shown.contains(idx);
    let legend = outputs.names.iter().cloned().enumerate().filter(is_drawn);
    if outputs.is_single() {
        figure
    } else {
        figure.with_legend(legend.map(|(idx, name)| (Colour::Series(idx), name)))
    }
}

impl Layout {
    fn of_categories(names: &[String], rows: &[Option<usize>]) -> Self {
        let missing = rows.contains(&None).then(|| "(missing)".to_owned());
        let strips = (0..=names.len()).map(|idx| [idx as f64 - 0.5, idx as f64 + 0.5]).collect();
        Self {
            axis: Axis::named(names.iter().cloned().chain(missing)),
            places: rows.iter().map(|row| Place::InStrip(row.unwrap_or(names.len()))).collect(),
            strips,
            caption: String::new(),
        }
    }

    /// A layout with a strip for each distinct value, if there are at most `MAX_FEW`.
    fn of_few(values: &[f32], format: ValueFormat) -> Option<Self> {
        let mut distinct: Vec<f32> =
            values.iter().copied().filter(|value| !value.is_nan()).collect();
        distinct.sort_by(f32::total_cmp);
        distinct.dedup();
        (distinct.len() <= MAX_FEW).then(|| {
            let rows = values.iter().map(|value| distinct.iter().position(|other| other == value));
            let names: Vec<String> = distinct.iter().map(|&value| format.show(value)).collect();
            Self::of_categories(&names, &rows.collect::<Vec<_>>())
        })
    }

    fn of_numbers(values: &[f32], format: ValueFormat) -> Self {
        let values: Vec<f64> = values.iter().map(|&value| format.given(value)).collect();
        let range @ [low, high] = usual_range(&values);
        let is_whole = values.iter().all(|value| !value.is_finite() || value.fract() == 0.0);
        let plain = if is_whole { Axis::counting(range) } else { Axis::spanning(range) };
        let mut axis = format.axis(range).unwrap_or(plain);
        let (mut names, mut strips) = (Vec::new(), Vec::new());
        let mut places: Vec<Place> = values.iter().map(|&value| Place::At(value)).collect();
        for (name, special) in
            [("−∞", f64::NEG_INFINITY), ("∞", f64::INFINITY), ("missing", f64::NAN)]
        {
            let is_special = |value: f64| value == special || (value.is_nan() && special.is_nan());
            for (place, _) in places.iter_mut().zip(&values).filter(|row| is_special(*row.1)) {
                if !names.contains(&name) {
                    names.push(name);
                    strips.push(axis.add_strip(name));
                }
                *place = Place::InStrip(strips.len() - 1);
            }
        }
        let mut n_outliers = 0;
        for place in &mut places {
            if let Place::At(value) = place {
                n_outliers += usize::from(!(low..=high).contains(value));
                *value = value.clamp(low, high);
            }
        }
        let caption = match n_outliers {
            0 => String::new(),
            _ => format!("Drawn at the edge: {}.", text::counted(n_outliers, "far value")),
        };
        Self { axis, places, strips, caption }
    }
}

/// The range of the finite values, or of the middle 98% if outliers would squash them.
fn usual_range(values: &[f64]) -> [f64; 2] {
    let mut sorted: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
    sorted.sort_by(f64::total_cmp);
    let Some(all) = extent(sorted.iter().copied()) else { return [0.0, 1.0] };
    let n_cut = sorted.len() / 100;
    let middle = [sorted[n_cut], sorted[sorted.len() - 1 - n_cut]];
    let span = middle[1] - middle[0];
    if span > 0.0 && 3.0 * span < all[1] - all[0] { middle } else { all }
}
