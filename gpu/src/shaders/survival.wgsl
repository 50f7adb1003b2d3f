// Sums a survival score and the weights over blocks of rows, a workgroup for each.
//
// The loss is that of `hedgerow_core::survival`, in 32 bits. As there, every probability is carried
// as its negative logarithm. A shader may not rely on infinities, so an open bound is beyond `OPEN`.

const BLOCK_ROWS = 4096u;
const OPEN = 1e30;
const MAX_LOSS = 27.631021;
const LN_SQRT_TAU = 0.9189385;
// Keeps `z * z` and `exp(z)` finite. The loss is at its cap long before.
const MAX_Z = 1e6;
const MAX_EXPONENT = 60.0;
// An interval narrower than this, in scales, is its width times the density in its middle.
const MIN_WIDTH = 0.01;

const NORMAL = 0u;
const LOGISTIC = 1u;
const EXTREME = 2u;
const IS_WITHIN = 3u;

struct Header {
    n_rows: u32,
    // A distribution for the loss, or `IS_WITHIN`.
    score: u32,
    scale: f32,
}

struct Row {
    margin: f32,
    // The logs of the bounds, and their difference, which 32 bits could not find from them.
    low: f32,
    high: f32,
    width: f32,
    weight: f32,
}

@group(0) @binding(0) var<uniform> header: Header;
@group(0) @binding(1) var<storage> rows: array<Row>;
@group(0) @binding(2) var<storage, read_write> sums: array<vec2<f32>>;

// -ln(1 - e^-x), for x above 0.
fn complement(x: f32) -> f32 {
    if x < 0.03 {
        return x * (0.5 - x / 24.0) - log(max(x, 1e-30));
    }
    return -log(1.0 - exp(-x));
}

// -ln P(Z > z) for z of at least 0. The polynomial is a least-squares fit, good to 1e-7.
fn normal_tail(z: f32) -> f32 {
    let t = 1.0 / (1.0 + z / 3.0);
    let u = 2.0 * t - 1.0;
    let high_terms = 3.33295742e-3
        + u * (-1.52114393e-3 + u * (-6.96464766e-4 + u * (2.49344482e-4 + u * 9.3338767e-5)));
    let middle_terms = -4.19104714e-2 + u * (-1.49726855e-2 + u * (6.79306786e-3 + u * high_terms));
    let fit = -1.41457903 + u * (0.698591089 + u * (7.14728935e-2 + u * middle_terms));
    return z * z / 2.0 - log(t) - fit;
}

fn above(z: f32) -> f32 {
    if header.score == NORMAL {
        let tail = normal_tail(abs(z));
        return select(complement(tail), tail, z >= 0.0);
    } else if header.score == LOGISTIC {
        return max(z, 0.0) + log(1.0 + exp(-abs(z)));
    }
    return exp(min(z, MAX_EXPONENT));
}

fn below(z: f32) -> f32 {
    if header.score == EXTREME {
        return complement(above(z));
    }
    return above(-z);
}

fn density(z: f32) -> f32 {
    if header.score == NORMAL {
        return z * z / 2.0 + LN_SQRT_TAU;
    } else if header.score == LOGISTIC {
        return above(z) + above(-z);
    }
    return above(z) - min(z, MAX_EXPONENT);
}

fn in_scales(log_time: f32, margin: f32) -> f32 {
    let most = MAX_Z * header.scale;
    return clamp(log_time - margin, -most, most) / header.scale;
}

fn loss(row: Row) -> f32 {
    let low = in_scales(row.low, row.margin);
    let high = in_scales(row.high, row.margin);
    let middle = (low + high) / 2.0;
    if row.low < -OPEN {
        return select(below(high), 0.0, row.high > OPEN);
    } else if row.high > OPEN {
        return above(low);
    } else if row.width == 0.0 {
        return density(low) + log(header.scale) + row.low;
    } else if row.width < MIN_WIDTH * header.scale {
        return density(middle) - log(row.width / header.scale);
    } else if middle > 0.0 {
        return above(low) + complement(above(high) - above(low));
    }
    return below(high) + complement(below(low) - below(high));
}

fn score(row: Row) -> f32 {
    if header.score == IS_WITHIN {
        return f32(row.low <= row.margin && row.margin <= row.high);
    }
    return min(loss(row), MAX_LOSS);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let start = workgroup_number(id) * BLOCK_ROWS;
    if start >= header.n_rows {
        return;
    }
    var own = vec2(0.0);
    for (var idx = start + lane; idx < min(start + BLOCK_ROWS, header.n_rows); idx += THREADS) {
        own += rows[idx].weight * vec2(score(rows[idx]), 1.0);
    }
    let total = workgroup_sum(own, lane);
    if lane == 0u {
        sums[workgroup_number(id)] = total;
    }
}
