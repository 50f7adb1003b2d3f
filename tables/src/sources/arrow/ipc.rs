//! Decodes the record batches of an Arrow IPC file or stream, after checking what each one claims.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_ipc::reader::{read_dictionary, read_record_batch};
use arrow_schema::{DataType, FieldRef, Fields, Schema, SchemaRef};
use hedgerow_core::Result;
use hedgerow_support::limits;

use super::messages::{GUARD, Message, Messages, damaged};
use crate::io::{Allowance, Stream};
use crate::sources::arrow_metadata;

pub(super) struct IpcReader {
    messages: Messages,
    schema: SchemaRef,
    dictionaries: HashMap<i64, ArrayRef>,
    allowance: Allowance,
    n_cells: u64,
}

impl IpcReader {
    /// Returns the columns as the file declares them, and a reader of its batches.
    pub(super) fn open(stream: Stream) -> Result<(Fields, Self)> {
        let allowance = stream.allowance.clone();
        let (declared, messages) = GUARD.run(|| Messages::open(stream))?;
        let schema = Arc::new(Schema::new(with_binary_views(&declared.fields)));
        let reader = Self { messages, schema, dictionaries: HashMap::new(), allowance, n_cells: 0 };
        Ok((declared.fields, reader))
    }

    pub(super) fn next(&mut self) -> Result<Option<RecordBatch>> {
        GUARD.run(|| {
            while let Some(message) = self.messages.next()? {
                if let Some(batch) = self.decode(message)? {
                    return Ok(Some(batch));
                }
            }
            Ok(None)
        })
    }

    /// Decodes a record batch, or stores a dictionary and returns `None`.
    fn decode(&mut self, Message { metadata, body }: Message) -> Result<Option<RecordBatch>> {
        // A file's footer may list one message many times.
        self.allowance.spend((metadata.len() + body.len()) as u64)?;
        let message = arrow_metadata::message(&metadata).map_err(damaged)?;
        let (version, dictionary) = (message.version(), message.header_as_dictionary_batch());
        let batch = message.header_as_record_batch().or_else(|| dictionary?.data());
        let batch = batch.ok_or_else(|| damaged("a batch is not there"))?;
        self.check_claims(batch, &body)?;
        let Self { messages, schema, dictionaries, allowance, .. } = self;
        let Some(dictionary) = dictionary else {
            let schema = Arc::clone(schema);
            let batch =
                read_record_batch(&body.into(), batch, schema, dictionaries, None, &version);
            return batch.map(Some).map_err(damaged);
        };
        match dictionaries.get(&dictionary.id()) {
            // Adding to a dictionary copies it.
            Some(old) if dictionary.isDelta() => {
                allowance.spend(old.get_array_memory_size() as u64)?;
            }
            Some(_) if matches!(messages, Messages::File { .. }) => {
                return Err(damaged("it replaces a dictionary, which only a stream may do"));
            }
            _ => {}
        }
        read_dictionary(&body.into(), dictionary, schema, dictionaries, &version)
            .map_err(damaged)?;
        Ok(None)
    }

    /// Checks a batch's cells, of which nulls take no bytes, and what its buffers decompress to.
    fn check_claims(&mut self, batch: arrow_ipc::RecordBatch<'_>, body: &[u8]) -> Result<()> {
        limits::check("rows", batch.length().try_into().map_err(damaged)?, limits::MAX_ROWS)?;
        let lens = batch.nodes().into_iter().flatten().map(|node| node.length().unsigned_abs());
        let n_cells = lens.fold(0, u64::saturating_add);
        self.n_cells = self.n_cells.saturating_add(n_cells);
        self.allowance.check_cells(self.n_cells)?;
        // A compressed buffer starts with its full length, or with -1 if it was left as it is.
        let unpacked_len = |buffer: &arrow_ipc::Buffer| {
            let is_compressed = batch.compression().is_some() && buffer.length() > 0;
            let start = body.get(usize::try_from(buffer.offset()).ok()?..)?.first_chunk()?;
            u64::try_from(i64::from_le_bytes(*start)).ok().filter(|_| is_compressed)
        };
        let lens =
            batch.buffers().into_iter().flatten().map(|buffer| {
                unpacked_len(buffer).unwrap_or_else(|| buffer.length().unsigned_abs())
            });
        let size = n_cells.max(body.len() as u64);
        self.allowance.spend_on("a record batch", lens.fold(0, u64::saturating_add), size)
    }
}

/// The same columns, with views of bytes in place of views of text. Any number of views may share
/// one long string, which the decoder would validate again for each. Levels are validated later.
fn with_binary_views(fields: &Fields) -> Fields {
    fn of_type(data_type: &DataType) -> DataType {
        match data_type {
            DataType::Utf8View => DataType::BinaryView,
            DataType::Struct(inner) => DataType::Struct(with_binary_views(inner)),
            DataType::List(item) => DataType::List(of_field(item)),
            DataType::LargeList(item) => DataType::LargeList(of_field(item)),
            DataType::Dictionary(keys, levels) => {
                DataType::Dictionary(keys.clone(), of_type(levels).into())
            }
            other => other.clone(),
        }
    }
    fn of_field(field: &FieldRef) -> FieldRef {
        Arc::new(field.as_ref().clone().with_data_type(of_type(field.data_type())))
    }
    fields.iter().map(of_field).collect()
}
