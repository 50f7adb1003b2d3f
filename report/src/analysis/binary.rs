//! The ROC curve, calibration and confusion counts of one binary output.

use super::stats::WeightedMean;
use crate::chart::Point;

const N_BINS: usize = 10;
/// Points of a ROC curve that are closer than this, measured along the curve, are merged.
const RESOLUTION: f64 = 0.002;

/// One row's predicted probability, label and weight.
#[derive(Clone, Copy)]
pub(super) struct BinaryPrediction {
    pub(super) probability: f32,
    /// 1 for the positive class. A soft label counts partly as each class.
    pub(super) label: f64,
    pub(super) weight: f64,
}

pub(crate) struct Roc {
    /// False and true positive rates.
    pub(crate) points: Vec<Point>,
    pub(crate) area: f64,
}

/// One of the ten bins of a calibration plot, with its mean probability and mean label.
#[derive(Debug, PartialEq)]
pub(crate) struct Bin {
    pub(crate) predicted: f64,
    pub(crate) observed: f64,
    pub(crate) weight: f64,
}

/// The total weights of the negative and the positive class.
fn class_weights(predictions: &[BinaryPrediction]) -> [f64; 2] {
    let add = |[negative, positive]: [f64; 2], x: &BinaryPrediction| {
        [negative + x.weight * (1.0 - x.label), positive + x.weight * x.label]
    };
    predictions.iter().fold([0.0; 2], add)
}

/// The 2×2 confusion matrix of weights, indexed by label and then by predicted class.
pub(super) fn confusion_counts(predictions: &[BinaryPrediction]) -> [[f64; 2]; 2] {
    let mut counts = [[0.0; 2]; 2];
    for prediction in predictions {
        for (of_label, weight) in counts.iter_mut().zip(class_weights(&[*prediction])) {
            of_label[usize::from(prediction.probability > 0.5)] += weight;
        }
    }
    counts
}

/// The ROC curve of `predictions`, which must be sorted by descending probability. `None` if only
/// one class occurs.
pub(super) fn roc(predictions: &[BinaryPrediction]) -> Option<Roc> {
    let [all_negative, all_positive] = class_weights(predictions);
    if all_negative <= 0.0 || all_positive <= 0.0 {
        return None;
    }
    let (mut points, mut area) = (vec![[0.0; 2]], 0.0);
    let (mut at, mut drawn) = ([0.0; 2], 0.0);
    for tied in predictions.chunk_by(|a, b| a.probability == b.probability) {
        let [negative, positive] = class_weights(tied);
        let next = [at[0] + negative / all_negative, at[1] + positive / all_positive];
        area += (next[0] - at[0]) * at[1].midpoint(next[1]);
        if next[0] + next[1] - drawn >= RESOLUTION {
            // Keep the previous point too, so that a long step starts from its corner.
            points.extend([at, next]);
            drawn = next[0] + next[1];
        }
        at = next;
    }
    points.push(at);
    points.dedup();
    Some(Roc { points, area })
}

/// The calibration bins of `predictions`, which must be sorted by descending probability.
pub(super) fn calibration(predictions: &[BinaryPrediction]) -> Vec<Bin> {
    // A rare class's probabilities would all fall in the first bin, so the bins then span only up
    // to the 99th percentile.
    let high =
        predictions.get(predictions.len() / 100).map_or(1.0, |prediction| prediction.probability);
    let end = if high > 0.0 && high < 0.5 { high.into() } else { 1.0 };
    let mut bins = [[WeightedMean::default(); 2]; N_BINS];
    for &BinaryPrediction { probability, label, weight } in predictions {
        let bin_idx =
            ((f64::from(probability) / end * N_BINS as f64).ceil() as usize).clamp(1, N_BINS) - 1;
        bins[bin_idx][0].add(probability.into(), weight);
        bins[bin_idx][1].add(label, weight);
    }
    let bin = |[x, y]: [WeightedMean; 2]| Bin {
        predicted: x.value(),
        observed: y.value(),
        weight: x.weight,
    };
    bins.into_iter().map(bin).filter(|bin| bin.weight > 0.0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn predictions() -> Vec<BinaryPrediction> {
        let rows = [(0.875, 1.0, 3.0), (0.5, 1.0, 1.0), (0.5, 0.0, 3.0), (0.125, 0.0, 1.0)];
        rows.map(|(probability, label, weight)| BinaryPrediction { probability, label, weight })
            .to_vec()
    }

    #[test]
    fn a_tie_is_a_slope_and_counts_half() {
        let Roc { points, area } = roc(&predictions()).unwrap();
        assert_eq!(points, [[0.0, 0.0], [0.0, 0.75], [0.75, 1.0], [1.0, 1.0]]);
        // Of 16 weighted pairs, 13 are in order and 3 are tied.
        assert_eq!(area, 14.5 / 16.0);
        assert!(roc(&predictions()[..1]).is_none());
    }

    #[test]
    fn bins_and_decisions_count_weights() {
        let bins = [(0.125, 0.0, 1.0), (0.5, 0.25, 4.0), (0.875, 1.0, 3.0)];
        let bins = bins.map(|(predicted, observed, weight)| Bin { predicted, observed, weight });
        assert_eq!(calibration(&predictions()), bins);
        assert_eq!(confusion_counts(&predictions()), [[4.0, 0.0], [1.0, 3.0]]);
    }

    #[test]
    fn a_rare_class_has_bins_of_its_own_size() {
        let rare = |prediction: BinaryPrediction| BinaryPrediction {
            probability: prediction.probability / 64.0,
            ..prediction
        };
        let bins = calibration(&predictions().into_iter().map(rare).collect::<Vec<_>>());
        assert_eq!(bins.iter().map(|bin| bin.weight).collect::<Vec<_>>(), [1.0, 4.0, 3.0]);
    }
}
