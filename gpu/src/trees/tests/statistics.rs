//! Compares the device's rounding of gradients with the host's.

use hedgerow_core::formula::Formula;

use super::*;

/// Floats of random bits, with exponents from `lowest` over a `span`, and some zeros.
fn floats(key: RandomKey, n_rows: usize, lowest: u32, span: usize) -> Planes<f32> {
    let float = |(row, _)| match key.child(0).below(row as u64, 50) {
        0 => 0.0,
        _ => {
            let exponent = lowest + key.child(1).below(row as u64, span) as u32;
            // Short fractions make ties.
            let fraction = [0x807f_ffff, 0x807f_f000][row % 2];
            f32::from_bits(key.bits(row as u64) as u32 & fraction | exponent << 23)
        }
    };
    Planes::from_array(Array2::from_shape_fn((n_rows, 1), float).view())
}

#[test]
fn on_a_gpu_gradients_round_as_on_the_host() {
    const N_ROWS: usize = 25_000;
    let (case, context) = (Case::new(N_ROWS, &[256], |_| 1.0, 1), Context::default());
    let mut n_checked = [0; 2];
    for (seed, (lowest, span)) in (0..).zip([(127, 1), (120, 12), (100, 40), (0, 30), (170, 20)]) {
        let key = RandomKey::new(seed);
        let [g, h, weights] = [0, 1, 2].map(|idx| match idx {
            2 => floats(key.child(idx), N_ROWS, 124, 5),
            _ => floats(key.child(idx), N_ROWS, lowest, span),
        });
        let weights: Vec<f32> = weights.plane(0).iter().map(|weight| weight.abs()).collect();
        let pairs: Vec<GradientPair> =
            g.plane(0).iter().zip(h.plane(0)).map(|(&g, &h)| [g, h].into()).collect();
        let sample = RowSample { key, limit: u64::MAX / 10 * 9 };
        let is_drawn = |row: u64| f32::from(key.bits(row) < sample.limit);
        let sampled: Vec<f32> =
            (0..).zip(&weights).map(|(row, weight)| weight * is_drawn(row)).collect();

        let mut backend = case.load(Gpu::for_tests(), Limits { page: 500_000, ..AMPLE }, &context);
        assert!(
            backend.load(&g, &h, Some(&weights)).unwrap() && backend.bins.paging.pages.len() > 1
        );
        backend.compute_gradients(&Formula::new(|row| [row.margin, row.label])).unwrap();
        let stats = backend.examine(0, Some(sample)).unwrap();
        for precision in [Precision::Narrow, Precision::Auto, Precision::Wide] {
            let host =
                FixedGradients::new(&pairs, Some(&sampled), precision, 1e30, &context).unwrap();
            let format = FixedPoint::for_stats(&stats, precision, 1e30, |_| unreachable!())
                .unwrap()
                .unwrap();
            assert_eq!(format!("{format:?}"), format!("{:?}", *host), "seed {seed}");
            let mut rounded = vec![Sums::default(); N_ROWS];
            host.round_into(0, &mut rounded);
            let mut expected = vec![Sums::default(); 256];
            case.values
                .iter()
                .zip(&rounded)
                .for_each(|(&bin, &pair)| expected[bin as usize] += pair);

            let rows = DeviceMargins::start_tree(&mut backend, &format).unwrap();
            let mut built = vec![Sums::default(); 256];
            rows.histograms(0..1, &mut [(ROOT, &mut built)]).unwrap();
            assert!(
                built == expected && rows.root_sums() == [rounded.into_iter().sum()],
                "seed {seed}"
            );
            if precision == Precision::Narrow {
                let n_coarse = (0..N_ROWS).filter(|&row| host.is_coarse(row)).count() as i64;
                assert_eq!(rows.count_coarse(&[Route::Leaf(&[0.0])]).unwrap(), [n_coarse]);
                assert_eq!(stats.counts.n_coarse, n_coarse);
            }
            n_checked[usize::from(format.is_narrow())] += 1;
        }
        let steps = stats.extremes.largest.map(|largest| f64::from(largest) / 64.0);
        let is_coarse = |(pair, weight): &(&GradientPair, &f32)| {
            let sizes = [pair.g, pair.h].map(|value| (value * *weight).abs());
            sizes.iter().zip(steps).any(|(&size, step)| size > 0.0 && size < (4.0 * step) as f32)
        };
        let n_coarse = pairs.iter().zip(&sampled).filter(is_coarse).count() as i64;
        assert_eq!(backend.count_coarse(steps).unwrap(), n_coarse);
    }
    assert!(n_checked.iter().all(|&count| count >= 5));
}
