//! Times the prediction of one row on 100 trees of depth 6.
//!
//! ```sh
//! cargo run --release --example row_latency
//! ```

use std::hint::black_box;
use std::time::Instant;

use hedgerow::ndarray::Array2;
use hedgerow::{Dataset, Params, PredictOptions, Result};
use hedgerow_core::random::RandomKey;

const N_ROWS: usize = 20_000;
const N_FEATURES: usize = 28;
/// Each pass is over every row, so that no branch or cache line is favoured by repeats.
const N_PASSES: usize = 21;

fn main() -> Result<()> {
    let key = RandomKey::new(0);
    let draw = |(row, idx)| key.uniform((row * N_FEATURES + idx) as u64) as f32 - 0.5;
    let features = Array2::from_shape_fn((N_ROWS, N_FEATURES), draw);
    let rows = features.as_slice().unwrap_or_default().chunks_exact(N_FEATURES);
    let label = |row: &[f32]| row.windows(2).map(|pair| pair[0] * pair[1].abs()).sum::<f32>();
    let data = Dataset::new(&features)?.with_labels(rows.clone().map(label))?;
    let model = hedgerow::train(&Params::new().set("max_depth", 6), &data, 100)?;

    let predictor = model.row_predictor(&PredictOptions::new())?;
    let (mut buffer, mut times) = ([0.0], Vec::new());
    for _ in 0..N_PASSES {
        let start = Instant::now();
        for row in rows.clone() {
            black_box(predictor.predict(row, &mut buffer)?);
        }
        times.push(start.elapsed() / N_ROWS as u32);
    }
    times.sort_unstable();
    println!(
        "a row takes {:?} in the median pass, and {:?} in the best",
        times[N_PASSES / 2],
        times[0]
    );
    Ok(())
}
