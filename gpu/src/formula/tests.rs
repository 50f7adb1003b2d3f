//! Compares the emulated floats with Rust's, through formulas of one operation.

use hedgerow_core::formula::{Inputs, Term};
use hedgerow_core::math::{Number, exp, sigmoid};
use hedgerow_core::random::RandomKey;

use super::*;
use crate::batch::{Batch, words};
use crate::buffer::Buffer;
use crate::gpu::Gpu;
use crate::kernel::{Kernel, THREADS};
use crate::transfer::Transfer;

/// Checks a formula on rows of `n_outputs` margins, which come a whole output at a time.
#[track_caller]
fn check(
    margins: &[f32],
    labels: &[f32],
    derivatives: impl for<'a> FnOnce(Inputs<'a>) -> [Term<'a>; 2],
) {
    let (formula, n_rows) = (Formula::new(derivatives), labels.len());
    let mut transfer = Transfer::new(Gpu::for_tests());
    let [margins_buffer, labels_buffer, pairs] = [1, 1, 2]
        .map(|n| Buffer::default().sized(&transfer.gpu, n * size_of_val(margins)).unwrap());
    transfer.upload_slice(&margins_buffer, 0, margins).unwrap();
    transfer.upload_slice(&labels_buffer, 0, labels).unwrap();
    let mut batch = Batch::new(&transfer.gpu);
    let tables = [
        batch.table(&words([n_rows, margins.len() / n_rows, 0])),
        batch.table(&constants(&formula)),
    ];
    let arguments =
        tables.into_iter().chain([&margins_buffer, &labels_buffer, &pairs].map(Into::into));
    batch.dispatch(Kernel::Gradients(print(&formula).into()), n_rows.div_ceil(THREADS), arguments);
    let found = transfer.read_float_pairs(batch, &pairs, margins.len()).unwrap();

    let bits = |pair: [f32; 2]| pair.map(|x| (!x.is_nan()).then(|| x.to_bits()));
    for (row, &label) in labels.iter().enumerate() {
        let own: Vec<f32> = margins[row..].iter().step_by(n_rows).copied().collect();
        for (output, pair) in formula.evaluate(&own, &[label]).into_iter().enumerate() {
            assert_eq!(
                bits(found[output * n_rows + row]),
                bits([pair.g, pair.h]),
                "{own:?}, {label:?}"
            );
        }
    }
}

fn edge_cases() -> Vec<f32> {
    let exponents =
        [0u32, 1, 2, 23, 24, 25, 63, 64, 102, 103, 104, 126, 127, 128, 150, 190, 253, 254, 255];
    let fractions = [0, 1, 2, 3, 0x800, 0x3f_ffff, 0x40_0000, 0x40_0001, 0x7f_fffe, 0x7f_ffff];
    let all = exponents.into_iter().flat_map(|exponent| fractions.map(|low| exponent << 23 | low));
    all.map(f32::from_bits).flat_map(|x| [x, -x]).collect()
}

/// Every pair of edge cases, and then random bits. Most of those are paired with a number of like
/// size or of few bits, which is where sums cancel and results tie.
fn operands() -> (Vec<f32>, Vec<f32>) {
    let (edges, key) = (edge_cases(), RandomKey::new(1));
    let pairs = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b)));
    let random = (0..200_000).map(|idx| {
        let [a, noise] = bytemuck::cast::<u64, [u32; 2]>(key.bits(idx));
        let b = match idx % 4 {
            0 => noise,
            1 => a ^ (noise & 0x8000_00ff),
            2 => a ^ (noise & 0x8fff_ffff),
            _ => noise & 0xfff0_0000,
        };
        (f32::from_bits(a), f32::from_bits(b))
    });
    pairs.chain(random).unzip()
}

#[test]
fn on_a_gpu_each_operation_has_rusts_bits() {
    let (a, b) = operands();
    check(&a, &b, |row| [row.margin + row.label, row.margin - row.label]);
    check(&a, &b, |row| [row.margin * row.label, row.margin / row.label]);
    check(&a, &b, |Inputs { margin, label, .. }| {
        [margin.is_below(label), margin.equals(label)]
            .map(|holds| Term::select(holds, -margin, 7.0))
    });
    check(&a, &b, |row| [row.margin.at_least(1e-16), row.margin.within(-1.0, 2.0)]);
}

#[test]
fn on_a_gpu_exponentials_have_rusts_bits() {
    let mut margins = edge_cases();
    margins.extend((-50_000..50_000).map(|idx| idx as f32 / 513.7));
    check(&margins, &margins, |row| [exp(row.margin), sigmoid(row.margin)]);
}

#[test]
fn on_a_gpu_sums_over_outputs_have_the_bits_of_64_bit_floats() {
    let ((a, b), key) = (operands(), RandomKey::new(2));
    let (a, b) = (&a[a.len() - 250_000..], &b[b.len() - 250_000..]);
    // A term of another size is rounded into the sum, and shows once the first is taken out again.
    let scaled = |(idx, x): (u64, &f32)| x * 0.5f32.powi(key.below(idx, 60) as i32) * 1.37;
    let small: Vec<f32> = (0..).zip(a).map(scaled).collect();
    let negated: Vec<f32> = a.iter().map(|x| -x).collect();
    for margins in [[a, b, &small].concat(), [a, &small, &negated].concat()] {
        check(&margins, a, |row| {
            [row.sum_over_outputs(row.margin), row.max_over_outputs(row.margin) + row.output]
        });
    }
}
