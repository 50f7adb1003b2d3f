//! Which features a round of coordinate descent visits, and in what order.

use hedgerow_core::Result;
use hedgerow_core::params::ParamValue;
use hedgerow_core::random::RandomKey;

use super::step::Pass;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
pub(super) enum Selector {
    #[default]
    Cyclic,
    Shuffle,
    Random,
    Greedy,
    Thrifty,
}

impl Selector {
    /// Whether the selector orders features by the size of their steps.
    pub(super) fn is_ranked(self) -> bool {
        matches!(self, Self::Greedy | Self::Thrifty)
    }

    pub(super) fn visit(self, pass: &mut Pass<'_>, top_k: usize, key: RandomKey) -> Result<()> {
        let n_features = pass.n_features();
        let n_ranked = if top_k == 0 { n_features } else { top_k.min(n_features) };
        let mut order: Vec<usize> = (0..n_features).collect();
        match self {
            Self::Cyclic => {}
            Self::Shuffle => {
                (1..n_features).for_each(|idx| order.swap(idx, key.below(idx as u64, idx + 1)));
            }
            Self::Random => {
                order.iter_mut().for_each(|idx| *idx = key.below(*idx as u64, n_features))
            }
            Self::Greedy => return (0..n_ranked).try_for_each(|_| take_largest_step(pass)),
            Self::Thrifty => {
                let steps = pass.steps(0..n_features)?;
                order.sort_by(|&a, &b| steps[b].abs().total_cmp(&steps[a].abs()));
                order.truncate(n_ranked);
            }
        }
        order.into_iter().try_for_each(|feature_idx| pass.visit(feature_idx))
    }
}

/// Takes the largest step of any feature. The lowest feature wins a tie.
fn take_largest_step(pass: &mut Pass<'_>) -> Result<()> {
    let steps = pass.steps(0..pass.n_features())?.into_iter().enumerate();
    if let Some((idx, step)) = steps.min_by(|(_, a), (_, b)| b.abs().total_cmp(&a.abs())) {
        pass.take(idx, step);
    }
    Ok(())
}
