//! The answers to one yes-or-no question, scored.

use super::Mean;
use crate::chart::Point;

const N_BINS: usize = 10;
/// Points of a ROC curve that are closer than this, along it, are not told apart.
const RESOLUTION: f64 = 0.002;

/// One row's answer to a yes-or-no question.
#[derive(Clone, Copy)]
pub(super) struct Answer {
    pub(super) probability: f32,
    /// 1 for yes. A soft label counts partly as each.
    pub(super) label: f64,
    pub(super) weight: f64,
}

pub(crate) struct Roc {
    /// False and true positive rates.
    pub(crate) points: Vec<Point>,
    pub(crate) area: f64,
}

/// The rows whose probability is in one tenth of the scale.
#[derive(Debug, PartialEq)]
pub(crate) struct Bin {
    pub(crate) predicted: f64,
    pub(crate) observed: f64,
    pub(crate) weight: f64,
}

/// The weight that is no and that is yes.
fn no_and_yes(answers: &[Answer]) -> [f64; 2] {
    let add = |[no, yes]: [f64; 2], x: &Answer| {
        [no + x.weight * (1.0 - x.label), yes + x.weight * x.label]
    };
    answers.iter().fold([0.0; 2], add)
}

/// The weights by label and then by decision, no before yes.
pub(super) fn tally(answers: &[Answer]) -> [[f64; 2]; 2] {
    let mut tally = [[0.0; 2]; 2];
    for answer in answers {
        for (of_label, weight) in tally.iter_mut().zip(no_and_yes(&[*answer])) {
            of_label[usize::from(answer.probability > 0.5)] += weight;
        }
    }
    tally
}

/// Of `answers` by falling probability.
pub(super) fn roc(answers: &[Answer]) -> Option<Roc> {
    let [all_no, all_yes] = no_and_yes(answers);
    if all_no <= 0.0 || all_yes <= 0.0 {
        return None;
    }
    let (mut points, mut area) = (vec![[0.0; 2]], 0.0);
    let (mut at, mut drawn) = ([0.0; 2], 0.0);
    for tied in answers.chunk_by(|a, b| a.probability == b.probability) {
        let [no, yes] = no_and_yes(tied);
        let next = [at[0] + no / all_no, at[1] + yes / all_yes];
        area += (next[0] - at[0]) * at[1].midpoint(next[1]);
        if next[0] + next[1] - drawn >= RESOLUTION {
            // With the point before, so that a long step starts from its corner.
            points.extend([at, next]);
            drawn = next[0] + next[1];
        }
        at = next;
    }
    points.push(at);
    points.dedup();
    Some(Roc { points, area })
}

/// Of `answers` by falling probability.
pub(super) fn calibration(answers: &[Answer]) -> Vec<Bin> {
    // A rare class's probabilities would all be in the first tenth, so its bins end where they do.
    let high = answers.get(answers.len() / 100).map_or(1.0, |answer| answer.probability);
    let end = if high > 0.0 && high < 0.5 { high.into() } else { 1.0 };
    let mut bins = [[Mean::default(); 2]; N_BINS];
    for &Answer { probability, label, weight } in answers {
        let bin_idx =
            ((f64::from(probability) / end * N_BINS as f64).ceil() as usize).clamp(1, N_BINS) - 1;
        bins[bin_idx][0].add(probability.into(), weight);
        bins[bin_idx][1].add(label, weight);
    }
    let bin =
        |[x, y]: [Mean; 2]| Bin { predicted: x.value(), observed: y.value(), weight: x.weight };
    bins.into_iter().map(bin).filter(|bin| bin.weight > 0.0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answers() -> Vec<Answer> {
        let rows = [(0.875, 1.0, 3.0), (0.5, 1.0, 1.0), (0.5, 0.0, 3.0), (0.125, 0.0, 1.0)];
        rows.map(|(probability, label, weight)| Answer { probability, label, weight }).to_vec()
    }

    #[test]
    fn a_tie_is_a_slope_and_counts_half() {
        let Roc { points, area } = roc(&answers()).unwrap();
        assert_eq!(points, [[0.0, 0.0], [0.0, 0.75], [0.75, 1.0], [1.0, 1.0]]);
        // Of 16 weighted pairs, 13 are in order and 3 are tied.
        assert_eq!(area, 14.5 / 16.0);
        assert!(roc(&answers()[..1]).is_none());
    }

    #[test]
    fn bins_and_decisions_count_weights() {
        let bins = [(0.125, 0.0, 1.0), (0.5, 0.25, 4.0), (0.875, 1.0, 3.0)];
        let bins = bins.map(|(predicted, observed, weight)| Bin { predicted, observed, weight });
        assert_eq!(calibration(&answers()), bins);
        assert_eq!(tally(&answers()), [[4.0, 0.0], [1.0, 3.0]]);
    }

    #[test]
    fn a_rare_class_has_bins_of_its_own_size() {
        let rare = |answer: Answer| Answer { probability: answer.probability / 64.0, ..answer };
        let bins = calibration(&answers().into_iter().map(rare).collect::<Vec<_>>());
        assert_eq!(bins.iter().map(|bin| bin.weight).collect::<Vec<_>>(), [1.0, 4.0, 3.0]);
    }
}
