//! SageMaker's RecordIO-protobuf format: a frame for each row, which holds a `Record` message.
//!
//! A frame is a magic number, the payload's length as 32 bits, the payload, and zero padding to a
//! multiple of four bytes.

use std::collections::BTreeMap;

use hedgerow_core::{Error, Result};
use hedgerow_support::limits;
use prost::{Message, Oneof};

use super::memory::InMemory;
use crate::batch::{Column, Header, LineNumbers, Source, SparseEntries, Usage, Values};

/// The format's content type.
pub const CONTENT_TYPE: &str = "application/x-recordio-protobuf";

const MAGIC: [u8; 4] = 0xced7_230a_u32.to_le_bytes();
/// The bits of the length field that hold the length. The higher ones mark a record that spans
/// several frames.
const LENGTH_BITS: u32 = 29;
/// The map key under which both the features and the label are stored.
const VALUES: &str = "values";

#[derive(Clone, PartialEq, Message)]
struct Record {
    #[prost(btree_map = "string, message", tag = "1")]
    features: BTreeMap<String, Value>,
    #[prost(btree_map = "string, message", tag = "2")]
    label: BTreeMap<String, Value>,
}

#[derive(Clone, PartialEq, Message)]
struct Value {
    #[prost(oneof = "Tensor", tags = "2, 3, 7")]
    tensor: Option<Tensor>,
}

#[derive(Clone, PartialEq, Oneof)]
enum Tensor {
    #[prost(message, tag = "2")]
    Float32(Float32Tensor),
    #[prost(message, tag = "3")]
    Float64(Float64Tensor),
    #[prost(message, tag = "7")]
    Int32(Int32Tensor),
}

macro_rules! tensor {
    ($name:ident, $wire:ident, $number:ty) => {
        #[derive(Clone, PartialEq, Message)]
        struct $name {
            #[prost($wire, repeated, tag = "1")]
            values: Vec<$number>,
            #[prost(uint64, repeated, tag = "2")]
            keys: Vec<u64>,
            #[prost(uint64, repeated, tag = "3")]
            shape: Vec<u64>,
        }
    };
}

tensor!(Float32Tensor, float, f32);
tensor!(Float64Tensor, double, f64);
tensor!(Int32Tensor, int32, i32);

/// Appends a frame whose record has each of `fields` in its `label` map, which is how SageMaker
/// returns predictions.
pub fn write_record<'a>(
    fields: impl IntoIterator<Item = (&'a str, Vec<f32>)>,
    out: &mut Vec<u8>,
) -> Result<()> {
    let entry = |(key, values): (&str, _)| {
        let tensor = Tensor::Float32(Float32Tensor { values, ..Default::default() });
        (key.to_owned(), Value { tensor: Some(tensor) })
    };
    let record = Record { label: fields.into_iter().map(entry).collect(), ..Default::default() };
    let payload = record.encode_to_vec();
    limits::check("bytes in a record", payload.len(), (1 << LENGTH_BITS) - 1)?;
    out.extend(MAGIC.into_iter().chain((payload.len() as u32).to_le_bytes()));
    out.extend(&payload);
    out.extend(&[0; 3][..payload.len().next_multiple_of(4) - payload.len()]);
    Ok(())
}

/// Opens the records as a dense table if none has keys, and otherwise as a sparse one.
pub(super) fn open(mut bytes: &[u8], is_labelled: bool) -> Result<Box<dyn Source>> {
    let refusal = |row: usize, problem| Error::data(format!("record {}: {problem}", row + 1));
    let mut rows = Rows { labels: is_labelled.then(Vec::new), ..Rows::default() };
    while !bytes.is_empty() {
        let read = next_record(&mut bytes).and_then(|record| rows.push(record));
        read.map_err(|problem| refusal(rows.entries.row_ends.len(), problem))?;
    }
    let Rows { labels, entries, is_sparse } = rows;
    let (n_rows, n_features) = (entries.row_ends.len(), entries.n_features);
    let lines = LineNumbers::consecutive(n_rows, 1);
    let mut columns =
        Vec::from_iter(labels.map(|values| Column::from(Values::Floats(values.into()))));
    if is_sparse {
        let header = Header::sparse(&[("label", Usage::Label)][..columns.len()], "record");
        return Ok(Box::new(InMemory::new(header, columns, lines).with_entries(entries)));
    }
    if let Some(row) = (0..n_rows).find(|&row| entries.span(row).len() != n_features) {
        let n_own = entries.span(row).len();
        return Err(refusal(row, format!("it has {n_own} features, and another has {n_features}")));
    }
    let feature = |idx| entries.values[idx..].iter().step_by(n_features).copied().collect();
    columns.extend((0..n_features).map(|idx| Column::from(Values::Doubles(feature(idx)))));
    Ok(Box::new(InMemory::new(Header::unnamed(columns.len(), "record"), columns, lines)))
}

fn next_record(bytes: &mut &[u8]) -> Result<Record, String> {
    const CUT: &str = "its frame is cut short";
    if !bytes.starts_with(&MAGIC[..bytes.len().min(4)]) {
        return Err("it does not start with RecordIO's magic number".to_owned());
    }
    let (&[.., a, b, c, d], rest) = bytes.split_first_chunk::<8>().ok_or(CUT)?;
    let len = u32::from_le_bytes([a, b, c, d]) as usize;
    if len >> LENGTH_BITS != 0 {
        return Err("it is split over several frames; write each record whole".to_owned());
    }
    let (payload, rest) = rest.split_at_checked(len.next_multiple_of(4)).ok_or(CUT)?;
    *bytes = rest;
    Record::decode(&payload[..len]).map_err(|cause| cause.to_string())
}

#[derive(Default)]
struct Rows {
    labels: Option<Vec<f32>>,
    entries: SparseEntries,
    is_sparse: bool,
}

impl Rows {
    fn push(&mut self, mut record: Record) -> Result<(), String> {
        if let Some(labels) = &mut self.labels {
            match numbers(&mut record.label).map(|tensor| tensor.values).as_deref() {
                Some(&[label]) => labels.push(label),
                _ => return Err(format!("it needs one number as its label, under {VALUES:?}")),
            }
        }
        let Float32Tensor { values, mut keys, mut shape } = numbers(&mut record.features)
            .ok_or_else(|| format!("it has no features, which are numbers under {VALUES:?}"))?;
        if keys.is_empty() && !values.is_empty() {
            (keys, shape) = ((0..values.len() as u64).collect(), Vec::new());
        } else {
            self.is_sparse = true;
        }
        let least_width = keys.iter().max().map_or(0, |last| last.saturating_add(1));
        let width = shape.first().copied().unwrap_or(least_width);
        if keys.len() != values.len() || least_width > width || width > limits::MAX_FEATURES as u64
        {
            return Err(format!(
                "it needs a key for each of its {} values, all below its width of {width}, which \
                 is at most {}",
                values.len(),
                limits::MAX_FEATURES
            ));
        }
        self.entries.indices.extend(keys.into_iter().map(|key| key as u32));
        self.entries.values.extend(values.into_iter().map(f64::from));
        self.entries.n_features = self.entries.n_features.max(width as usize);
        self.entries.end_row()
    }
}

fn numbers(map: &mut BTreeMap<String, Value>) -> Option<Float32Tensor> {
    let (values, keys, shape) = match map.remove(VALUES)?.tensor? {
        Tensor::Float32(tensor) => return Some(tensor),
        Tensor::Float64(tensor) => {
            (tensor.values.iter().map(|&x| x as f32).collect(), tensor.keys, tensor.shape)
        }
        Tensor::Int32(tensor) => {
            (tensor.values.iter().map(|&x| x as f32).collect(), tensor.keys, tensor.shape)
        }
    };
    Some(Float32Tensor { values, keys, shape })
}
