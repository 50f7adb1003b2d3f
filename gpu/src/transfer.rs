//! Moves one job's data to a GPU and back.
//!
//! An upload alternates between two staging buffers, so that the CPU's threads fill one while the
//! device copies the other. The data is produced as it is sent, and is never whole on the host.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use hedgerow_support::threads::blocks;
use rayon::prelude::*;
use wgpu::{BufferUsages as Usages, MapMode};

use crate::activity::record;
use crate::batch::Batch;
use crate::buffer::Buffer;
use crate::error::{GpuError, Result};
use crate::gpu::Gpu;
use crate::kernel::Kernel;
use crate::timing::{self, MAX_TIMED};

const STAGING_BYTES: usize = 16 << 20;
/// The bytes that one thread produces at a time, few enough to stay in its cache.
const TASK_BYTES: usize = 64 << 10;

pub(crate) struct Transfer {
    pub(crate) gpu: Arc<Gpu>,
    /// The staging buffers, each with the last submission that read it.
    staging: [(Buffer, Option<wgpu::SubmissionIndex>); 2],
    tables: Buffer,
    readback: Buffer,
}

/// The destination of an upload: part of a buffer, as rows of equal length.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub(crate) buffer: &'a wgpu::Buffer,
    pub(crate) first_byte: usize,
    pub(crate) n_rows: usize,
    pub(crate) row_len: usize,
}

impl<'a> Target<'a> {
    /// The start of a buffer, with one item in each row.
    pub(crate) fn items(buffer: &'a wgpu::Buffer, n_items: usize) -> Self {
        Self { buffer, first_byte: 0, n_rows: n_items, row_len: 1 }
    }

    pub(crate) fn at(self, first_byte: usize) -> Self {
        Self { first_byte, ..self }
    }
}

impl Transfer {
    pub(crate) fn new(gpu: Arc<Gpu>) -> Self {
        Self {
            gpu,
            staging: [(); 2].map(|()| (Buffer::new(Usages::MAP_WRITE | Usages::COPY_SRC), None)),
            tables: Buffer::new(
                Usages::STORAGE | Usages::UNIFORM | Usages::COPY_SRC | Usages::COPY_DST,
            ),
            readback: Buffer::new(Usages::MAP_READ | Usages::COPY_DST),
        }
    }

    /// Uploads the items that `make(rows, items)` writes, a block of rows at a time. `items` starts
    /// as zeros.
    pub(crate) fn upload<T: Pod + Send>(
        &mut self,
        target: Target<'_>,
        make: impl Fn(Range<usize>, &mut [T]) + Sync,
    ) -> Result<()> {
        self.upload_and_summarise(target, make).map(drop)
    }

    /// The same as [`upload`](Self::upload), and collects what `make` returns for each block.
    pub(crate) fn upload_and_summarise<T: Pod + Send, S: Send>(
        &mut self,
        target: Target<'_>,
        make: impl Fn(Range<usize>, &mut [T]) -> S + Sync,
    ) -> Result<Vec<S>> {
        let row_bytes = target.row_len * size_of::<T>();
        let mut summaries = Vec::new();
        for rows in blocks(target.n_rows, (STAGING_BYTES / row_bytes).max(1)) {
            let place = target.first_byte + rows.start * row_bytes;
            self.stage(target.buffer, place, rows.len() * row_bytes, |mut bytes| {
                let mut tasks = Vec::new();
                for block in blocks(rows.len(), TASK_BYTES.div_ceil(row_bytes)) {
                    let own;
                    (own, bytes) = bytes.split_at(block.len() * row_bytes);
                    tasks.push((rows.start + block.start..rows.start + block.end, own));
                }
                let fill = |items: &mut Vec<T>, (rows, mut bytes): (Range<usize>, Bytes<'_>)| {
                    items.clear();
                    items.resize(rows.len() * target.row_len, T::zeroed());
                    let summary = make(rows, items);
                    bytes.copy_from_slice(bytemuck::cast_slice(items));
                    summary
                };
                summaries.par_extend(tasks.into_par_iter().map_init(Vec::new, fill));
            })?;
        }
        Ok(summaries)
    }

    /// Sends `items` to a buffer, from `first_byte` on.
    pub(crate) fn upload_slice<T: Pod + Send + Sync>(
        &mut self,
        buffer: &wgpu::Buffer,
        first_byte: usize,
        items: &[T],
    ) -> Result<()> {
        let target = Target::items(buffer, items.len()).at(first_byte);
        self.upload(target, |range, out| out.copy_from_slice(&items[range]))
    }

    fn stage(
        &mut self,
        target: &wgpu::Buffer,
        first_byte: usize,
        n_bytes: usize,
        fill: impl FnOnce(Bytes<'_>),
    ) -> Result<()> {
        self.staging.swap(0, 1);
        let (gpu, (staging, last_used)) = (&self.gpu, &mut self.staging[0]);
        let (staging, n_bytes) = (staging.with_room(gpu, n_bytes)?, n_bytes as u64);
        gpu.map(&staging, n_bytes, MapMode::Write, last_used.take())?;
        let view =
            || gpu.guarded(|| staging.get_mapped_range_mut(..n_bytes).map_err(GpuError::failed));
        gpu.viewing(|| view().map(|mut view| fill(view.slice(..))))?;
        *last_used = gpu.guarded(|| {
            staging.unmap();
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(&staging, 0, target, first_byte as u64, n_bytes);
            Ok(gpu.submit(encoder))
        })?;
        record(|activity| activity.bytes_uploaded += n_bytes);
        Ok(())
    }

    /// Submits a batch that reads nothing back, and does not wait for it.
    pub(crate) fn send(&mut self, batch: Batch) -> Result<()> {
        match timing::is_on() {
            true => self.run(batch, |_| Ok(())),
            false => self.submit(&batch, 0).map(drop),
        }
    }

    /// Submits a batch, waits for it, and passes the bytes that it read back to `read`.
    pub(crate) fn run<T>(
        &mut self,
        batch: Batch,
        read: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        let n_timed = if timing::is_on() && self.gpu.has_clock() { MAX_TIMED } else { 0 };
        let timed: Vec<_> = batch.kernels().map(Kernel::name).take(n_timed).collect();
        let (readback, ticks, submission) = self.submit(&batch, timed.len())?;
        let (gpu, n_bytes) = (&self.gpu, ticks.end as u64);
        gpu.map(&readback, n_bytes, MapMode::Read, submission)?;
        record(|activity| activity.bytes_read += n_bytes);
        let view =
            || gpu.guarded(|| readback.get_mapped_range(..n_bytes).map_err(GpuError::failed));
        let outcome = gpu.viewing(|| {
            let bytes = view()?;
            let ticks = bytemuck::pod_collect_to_vec(&bytes[ticks]);
            timing::record(&timed, &ticks, gpu.queue.get_timestamp_period());
            read(&bytes)
        });
        gpu.guarded(|| {
            readback.unmap();
            Ok(())
        })?;
        outcome
    }

    /// Returns the readback, the place at its end of the first `n_timed` dispatches' ticks, and the
    /// last submission.
    fn submit(
        &mut self,
        batch: &Batch,
        n_timed: usize,
    ) -> Result<(wgpu::Buffer, Range<usize>, Option<wgpu::SubmissionIndex>)> {
        let gpu = &self.gpu;
        let start = batch.n_fetched_bytes.max(1).next_multiple_of(wgpu::MAP_ALIGNMENT as usize);
        let ticks = start..start + n_timed * size_of::<[u64; 2]>();
        let tables = self.tables.with_room(gpu, batch.tables.len())?;
        let readback = self.readback.with_room(gpu, ticks.end)?;
        let resolved =
            || Buffer::new(Usages::QUERY_RESOLVE | Usages::COPY_SRC).sized(gpu, ticks.len());
        let resolved = (n_timed > 0).then(resolved).transpose()?;
        let submission = gpu.guarded(|| {
            let count = 2 * n_timed as u32;
            let request =
                wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
            let clock = resolved.as_ref().map(|_| gpu.device.create_query_set(&request));
            gpu.queue.write_buffer(&tables, 0, &batch.tables);
            let mut parts = batch.encode(gpu, [&tables, &readback], clock.as_ref());
            if let (Some(clock), Some(resolved), Some(last)) = (&clock, &resolved, parts.last_mut())
            {
                last.resolve_query_set(clock, 0..count, resolved, 0);
                last.copy_buffer_to_buffer(
                    resolved,
                    0,
                    &readback,
                    start as u64,
                    ticks.len() as u64,
                );
            }
            Ok(parts.into_iter().fold(None, |_, part| gpu.submit(part)))
        })?;
        record(|activity| {
            activity.n_submissions += 1;
            activity.n_dispatches += batch.kernels().count() as u64;
            activity.bytes_uploaded += batch.tables.len() as u64;
        });
        Ok((readback, ticks, submission))
    }

    /// Submits a batch, and returns the pairs that it leaves at the start of `buffer`.
    pub(crate) fn read_float_pairs(
        &mut self,
        mut batch: Batch,
        buffer: &wgpu::Buffer,
        n_pairs: usize,
    ) -> Result<Vec<[f32; 2]>> {
        let place = batch.fetch(buffer, 0..n_pairs * size_of::<[f32; 2]>());
        self.run(batch, |readback| Ok(bytemuck::pod_collect_to_vec(&readback[place])))
    }
}

/// Mapped memory, which may be very slow to read.
type Bytes<'a> = wgpu::WriteOnly<'a, [u8]>;
