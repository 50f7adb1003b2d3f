//! Tests of whole reports: their numbers on cases that can be checked by hand, and their pages on
//! unusual input.

mod numbers;
mod pages;

use hedgerow::ndarray::Array2;
use hedgerow::{Dataset, Model, Params, Training, Warnings};

/// Rows of two features, the first of which counts from 0 to 9 over and over.
fn rows(n_rows: usize) -> Dataset<'static> {
    let value = |(row, column): (usize, usize)| [row % 10, row * 7 % 13][column] as f32;
    Dataset::new(Array2::from_shape_fn((n_rows, 2), value)).unwrap()
}

/// Forty of [`rows`], labelled by a function of their first feature.
fn labelled(label: impl Fn(usize) -> usize) -> Dataset<'static> {
    rows(40).with_labels((0..40).map(|row| label(row % 10))).unwrap()
}

/// Trains a model. `params` are `name=value` pairs separated by spaces.
fn train(params: &str, data: &Dataset<'_>, n_rounds: usize) -> Model {
    let pairs = params.split_whitespace().filter_map(|pair| pair.split_once('='));
    let params = pairs
        .fold(Params::new().set("nthread", 1), |params, (name, value)| params.set(name, value));
    Training::new(&params, n_rounds).warnings(Warnings::silent()).run(data).unwrap().model
}
