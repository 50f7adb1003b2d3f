//! SageMaker's RecordIO-protobuf: a frame for each row, which holds a `Record` message.
//!
//! A frame is a magic number, a word with the payload's length, the payload, and zeros up to a
//! multiple of four bytes.

use std::collections::BTreeMap;
use std::path::Path;

use hedgerow_core::{Error, Result, limits};
use prost::{Message, Oneof};

use super::ragged::{Lead, Ragged};
use crate::libsvm::repeated;
use crate::rows::Block;

/// The format's content type.
pub const CONTENT_TYPE: &str = "application/x-recordio-protobuf";

const MAGIC: [u8; 4] = 0xced7_230a_u32.to_le_bytes();
/// The bits above these say which part of a record a frame holds.
const LENGTH_BITS: u32 = 29;
/// The key of both the features and the label.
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

/// Appends a frame whose record has each of `fields` in its `label` map, as predictions are sent.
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

pub(super) fn append(mut bytes: &[u8], file: &Path, table: &mut Ragged) -> Result<()> {
    let mut block = Block::new(Vec::new());
    while !bytes.is_empty() {
        let number = block.n_rows + 1;
        let read = next_record(&mut bytes).and_then(|record| push(record, table));
        read.map_err(|problem| Error::data(format!("record {number}: {problem}")))?;
        block.add_rows(1, number);
    }
    table.place(file, "record", vec![block])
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

fn push(mut record: Record, table: &mut Ragged) -> Result<(), String> {
    if table.lead != Lead::Nothing {
        match numbers(&mut record.label).map(|tensor| tensor.values).as_deref() {
            Some(&[label]) => table.labels.push(label),
            _ => return Err(format!("it needs one number as its label, under {VALUES:?}")),
        }
    }
    let Float32Tensor { values, keys, shape } = numbers(&mut record.features)
        .ok_or_else(|| format!("it has no features, which are numbers under {VALUES:?}"))?;
    table.values.extend(&values);
    if keys.is_empty() && !values.is_empty() {
        table.end_dense_row();
        return Ok(());
    }
    let least_width = keys.iter().max().map_or(0, |last| last.saturating_add(1));
    let width = shape.first().copied().unwrap_or(least_width);
    if keys.len() != values.len() || least_width > width || width > limits::MAX_FEATURES as u64 {
        return Err(format!(
            "it needs a key for each of its {} values, all below its width of {width}, which is at \
             most {}",
            values.len(),
            limits::MAX_FEATURES
        ));
    }
    let indices: Vec<u32> = keys.into_iter().map(|key| key as u32).collect();
    if let Some(key) = repeated(&indices) {
        return Err(format!("it has the key {key} twice"));
    }
    table.end_sparse_row(&indices, width as usize);
    Ok(())
}

fn numbers(map: &mut BTreeMap<String, Value>) -> Option<Float32Tensor> {
    let (values, keys, shape) = match map.remove(VALUES)?.tensor? {
        Tensor::Float32(tensor) => return Some(tensor),
        Tensor::Float64(its) => {
            (its.values.iter().map(|&x| x as f32).collect(), its.keys, its.shape)
        }
        Tensor::Int32(its) => (its.values.iter().map(|&x| x as f32).collect(), its.keys, its.shape),
    };
    Some(Float32Tensor { values, keys, shape })
}
