//! Reads a Parquet file's footer, and checks its claims against the size of the file.

use hedgerow_core::{Error, Result};
use hedgerow_support::limits;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};

use super::pages::{GUARD, damaged};
use super::thrift;
use crate::batch::check_outer_name;
use crate::io::{Allowance, Seekable};

const MAX_NESTING: usize = 64;

pub(super) fn read(source: &Seekable, allowance: &Allowance) -> Result<ParquetMetaData> {
    const TAIL_LEN: usize = 8;
    let last = |len: usize| {
        let bytes = source.read(source.len().saturating_sub(len as u64), len);
        bytes.map_err(|cause| GUARD.damaged(cause))
    };
    let [a, b, c, d, b'P', b'A', b'R', b'1'] = last(TAIL_LEN)?[..] else {
        return Err(GUARD.damaged("it does not end with PAR1"));
    };
    let len = u32::from_le_bytes([a, b, c, d]) as usize;
    let footer = last(len.saturating_add(TAIL_LEN))?.slice(..len);
    check_nesting(&thrift::schema_nodes(&footer).map_err(|cause| GUARD.damaged(cause))?)?;
    let metadata = ParquetMetaDataReader::decode_metadata(&footer).map_err(damaged)?;

    let (file, groups) = (metadata.file_metadata(), metadata.row_groups());
    let n_rows = file.num_rows().try_into().map_err(|cause| GUARD.damaged(cause))?;
    let n_columns = file.schema_descr().num_columns();
    limits::check("rows", n_rows, limits::MAX_ROWS)?;
    limits::check("columns", n_columns, limits::MAX_FEATURES)?;
    allowance.check_cells(n_rows as u64 * n_columns as u64)?;
    let n_grouped: u128 = groups.iter().map(|group| u128::from(group.num_rows() as u64)).sum();
    if n_grouped != n_rows as u128 {
        return Err(GUARD.damaged("its row groups do not add up to its rows"));
    }
    let chunks = || groups.iter().flat_map(|group| group.columns());
    if chunks().any(|chunk| chunk.file_path().is_some_and(|path| !path.is_empty())) {
        return Err(Error::data("it only lists other Parquet files; name those, or their folder"));
    }
    // Chunks that overlap would have the same pages read over and over.
    let stored_len: u128 = chunks().map(|chunk| u128::from(chunk.compressed_size() as u64)).sum();
    if stored_len > source.len().into() {
        return Err(GUARD.damaged("its columns claim more bytes than it has"));
    }
    Ok(metadata)
}

/// Checks the depth of a schema, and the names that its structs give to their columns.
fn check_nesting(nodes: &[(u64, u64)]) -> Result<()> {
    // For each open group, its children that are yet to come and the length of its path.
    let mut groups: Vec<(u64, usize)> = Vec::new();
    for &(name_len, n_children) in nodes {
        while groups.pop_if(|(n_left, _)| *n_left == 0).is_some() {}
        let path_len = groups.last_mut().map_or(0, |(n_left, outer_len)| {
            *n_left -= 1;
            *outer_len + name_len as usize + 1
        });
        if n_children > 0 {
            check_outer_name(path_len)?;
            limits::check("levels of nested columns", groups.len(), MAX_NESTING)?;
            groups.push((n_children, path_len));
        }
    }
    Ok(())
}
