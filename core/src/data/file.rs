//! A dataset's own file, which loads without parsing and keeps what its columns mean.

use hedgerow_support::envelope::Envelope;
use ndarray::Array2;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::dataset::Dataset;
use super::features::Store;
use crate::matrix::{Matrix, SparseMatrix};
use crate::schema::Schema;
use crate::{Error, Result};

const ENVELOPE: Envelope = Envelope { noun: "dataset", magic: Dataset::MAGIC, version: 1 };
/// A byte string holds under 4 GiB, so an array is a list of strings of so many items.
const CHUNK_ITEMS: usize = 1 << 24;

/// Little-endian 32-bit items.
#[derive(Serialize, Deserialize)]
struct Words(Vec<ByteBuf>);

impl Words {
    fn new(words: impl IntoIterator<Item = u32>) -> Self {
        let mut words = words.into_iter();
        let next_chunk = || {
            let bytes: Vec<u8> =
                words.by_ref().take(CHUNK_ITEMS).flat_map(u32::to_le_bytes).collect();
            (!bytes.is_empty()).then(|| bytes.into())
        };
        Self(std::iter::from_fn(next_chunk).collect())
    }

    fn of_floats<'a>(floats: impl IntoIterator<Item = &'a f32>) -> Self {
        Self::new(floats.into_iter().map(|x| x.to_bits()))
    }

    fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|bytes| bytes.as_chunks().0).map(|&word| u32::from_le_bytes(word))
    }

    fn floats(&self) -> impl Iterator<Item = f32> {
        self.iter().map(f32::from_bits)
    }

    fn rows(&self, n_rows: usize) -> Result<Array2<f32>> {
        let values: Vec<f32> = self.floats().collect();
        Array2::from_shape_vec((n_rows, values.len() / n_rows.max(1)), values).map_err(Error::other)
    }
}

#[derive(Serialize, Deserialize)]
struct Body {
    schema: Schema,
    n_rows: u32,
    /// For sparse rows, each one's number of values, and the column of each value.
    sparse: Option<[Words; 2]>,
    /// These and the other tables go row by row.
    values: Words,
    labels: Option<Words>,
    weights: Option<Words>,
    base_margin: Option<Words>,
    group_sizes: Option<Words>,
    time_bounds: Option<[Words; 2]>,
    feature_weights: Option<Words>,
}

impl Dataset<'_> {
    /// The first bytes of what [`to_bytes`](Self::to_bytes) gives.
    pub const MAGIC: &'static [u8; 8] = b"HEDGEDAT";

    /// The rows, their targets and their schema. The features must be in memory, and not binned.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (sparse, values) = match self.store() {
            Store::Memory(Matrix::Dense(values)) => (None, Words::of_floats(values)),
            Store::Memory(Matrix::Sparse(matrix)) => {
                let rows = || (0..matrix.n_rows()).map(|row| matrix.row(row));
                let lengths = Words::new(rows().map(|(indices, _)| indices.len() as u32));
                let indices = Words::new(rows().flat_map(|(indices, _)| indices).copied());
                (Some([lengths, indices]), Words::of_floats(rows().flat_map(|(_, values)| values)))
            }
            _ => return Err(Error::data("only data whose values are in memory can be saved")),
        };
        let targets = self.targets();
        let ends = |bounds: &[super::TimeBounds]| {
            [0, 1].map(|end| Words::new(bounds.iter().map(|one| one.times()[end].to_bits())))
        };
        ENVELOPE.encode(&Body {
            schema: self.schema().clone(),
            n_rows: self.n_rows() as u32,
            sparse,
            values,
            labels: (targets.labels().n_outputs() > 0)
                .then(|| Words::of_floats(targets.labels().view())),
            weights: targets.weights().map(Words::of_floats),
            base_margin: targets.base_margin().map(|margins| Words::of_floats(margins.view())),
            group_sizes: targets.groups().map(|all| Words::new(all.map(|rows| rows.len() as u32))),
            time_bounds: targets.time_bounds().map(ends),
            feature_weights: self.feature_weights().map(Words::of_floats),
        })
    }
}

impl Dataset<'static> {
    /// Reads what [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let body: Body = ENVELOPE.decode(&ENVELOPE.verify(bytes)?)?;
        body.into_dataset().map_err(|cause| ENVELOPE.damaged(cause))
    }
}

impl Body {
    fn into_dataset(self) -> Result<Dataset<'static>> {
        self.schema.check()?;
        let (shape, values) =
            ((self.n_rows as usize, self.schema.n_features()), self.values.floats().collect());
        let mut data = match &self.sparse {
            None => Dataset::new(Array2::from_shape_vec(shape, values).map_err(Error::other)?)?,
            Some([lengths, indices]) => {
                let starts =
                    hedgerow_support::offsets::starts(lengths.iter().map(|len| len as usize));
                Dataset::new(SparseMatrix::new(
                    shape.1,
                    starts,
                    indices.iter().collect::<Vec<_>>(),
                    values,
                )?)?
            }
        };
        if let Some(labels) = &self.labels {
            data = data.with_label_columns(labels.rows(shape.0)?.view())?;
        }
        if let Some(classes) = self.schema.classes() {
            data = data.with_classes(classes)?;
        }
        if let Some(sizes) = &self.group_sizes {
            data = data.with_group_sizes(sizes.iter().map(|size| size as usize))?;
        }
        if let Some(margins) = &self.base_margin {
            data = data.with_base_margin(margins.rows(shape.0)?.view())?;
        }
        if let Some([lower, upper]) = &self.time_bounds {
            data = data.with_time_bounds(lower.floats(), upper.floats())?;
        }
        data = self.weights.iter().map(Words::floats).try_fold(data, Dataset::with_weights)?;
        data = self
            .feature_weights
            .iter()
            .map(Words::floats)
            .try_fold(data, Dataset::with_feature_weights)?;
        data.with_schema(self.schema)
    }
}
