//! The target for small pieces of syntax: feature maps, parameters and the options for tables.

use hedgerow::formats::TableReader;
use hedgerow::formats::dump::FeatureMap;
use hedgerow::{Params, check_params};

/// Parses the input as a feature map, and each of its lines as `name=value`.
pub(crate) fn parse(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    drop(FeatureMap::parse(&text));
    let mut params = Params::new();
    for (name, value) in text.lines().filter_map(|line| line.split_once('=')).take(16) {
        if TableReader::new().option(name, value).is_err() {
            params = params.set(name, value);
        }
    }
    drop(check_params(&params));
}
