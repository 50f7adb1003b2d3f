//! Collects the commands of one GPU submission before any is sent.

use std::num::NonZeroU64;
use std::ops::Range;

use bytemuck::Pod;

use crate::gpu::Gpu;
use crate::kernel::{GRID_WIDTH, Kernel};
use crate::timing::MAX_TIMED;

/// A batch is cut where its kernels may have visited so many values, since a desktop's watchdog ends
/// a command buffer that takes over two seconds.
const MAX_VALUES: usize = 1 << 31;
/// Tables that are used again, as each page uses a level's, are looked for among so many of the latest.
const RECENT_TABLES: usize = 16;

pub(crate) struct Batch {
    steps: Vec<Step>,
    /// The small tables of kernel arguments, which are uploaded together.
    pub(crate) tables: Vec<u8>,
    /// The tables' places, the one that was used last at the end.
    recent: Vec<Range<usize>>,
    /// The device binds a buffer only at multiples of this.
    alignment: usize,
    pub(crate) n_fetched_bytes: usize,
}

/// What a kernel finds at one of its bindings.
#[derive(Clone)]
pub(crate) enum Argument {
    Table(Range<usize>),
    Whole(wgpu::Buffer),
}

impl From<&wgpu::Buffer> for Argument {
    fn from(buffer: &wgpu::Buffer) -> Self {
        Self::Whole(buffer.clone())
    }
}

impl From<wgpu::Buffer> for Argument {
    fn from(buffer: wgpu::Buffer) -> Self {
        Self::Whole(buffer)
    }
}

enum Step {
    Clear {
        buffer: wgpu::Buffer,
        bytes: Range<usize>,
    },
    /// Copies some `bytes` of a buffer or else the tables, to a buffer or else the readback.
    Copy {
        from: Option<wgpu::Buffer>,
        bytes: Range<usize>,
        to: Option<wgpu::Buffer>,
        start: usize,
    },
    Dispatch {
        kernel: Kernel,
        arguments: Vec<Argument>,
        n_workgroups: usize,
    },
}

impl Batch {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let (steps, tables, recent) = Default::default();
        Self { steps, tables, recent, alignment: gpu.binding_alignment, n_fetched_bytes: 0 }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// The kernel of each dispatch.
    pub(crate) fn kernels(&self) -> impl Iterator<Item = &Kernel> {
        self.steps.iter().filter_map(|step| match step {
            Step::Dispatch { kernel, .. } => Some(kernel),
            _ => None,
        })
    }

    /// Adds a table of arguments, to be uploaded with the batch.
    pub(crate) fn table<T: Pod>(&mut self, items: &[T]) -> Argument {
        let place = self.place_of(bytemuck::cast_slice(items));
        // A binding must have room for one item, even if there is none.
        let n_bytes = place.len().max(size_of::<T>()).next_multiple_of(16);
        self.tables.resize(self.tables.len().max(place.start + n_bytes), 0);
        Argument::Table(place.start..place.start + n_bytes)
    }

    fn place_of(&mut self, bytes: &[u8]) -> Range<usize> {
        let known = self.recent.iter().position(|place| self.tables[place.clone()] == *bytes);
        let place = known.map(|idx| self.recent.remove(idx)).unwrap_or_else(|| {
            let start = self.tables.len().next_multiple_of(self.alignment);
            self.tables.resize(start, 0);
            self.tables.extend_from_slice(bytes);
            start..self.tables.len()
        });
        self.recent.drain(..self.recent.len().saturating_sub(RECENT_TABLES));
        self.recent.push(place.clone());
        place
    }

    /// Puts a few `items` at the start of a buffer.
    pub(crate) fn write<T: Pod>(&mut self, buffer: &wgpu::Buffer, items: &[T]) {
        let bytes = self.place_of(bytemuck::cast_slice(items));
        self.steps.push(Step::Copy { from: None, bytes, to: Some(buffer.clone()), start: 0 });
    }

    /// Copies all of one buffer to the start of another.
    pub(crate) fn copy(&mut self, from: &wgpu::Buffer, to: &wgpu::Buffer) {
        let (bytes, from, to) = (0..from.size() as usize, Some(from.clone()), Some(to.clone()));
        self.steps.push(Step::Copy { from, bytes, to, start: 0 });
    }

    /// Zeroes some bytes of a buffer.
    pub(crate) fn clear(&mut self, buffer: &wgpu::Buffer, bytes: Range<usize>) {
        match self.steps.last_mut() {
            Some(Step::Clear { buffer: last, bytes: run })
                if last == buffer && run.end == bytes.start =>
            {
                run.end = bytes.end;
            }
            _ => self.steps.push(Step::Clear { buffer: buffer.clone(), bytes }),
        }
    }

    /// Runs a kernel. `arguments` are in the order of its bindings.
    pub(crate) fn dispatch(
        &mut self,
        kernel: Kernel,
        n_workgroups: usize,
        arguments: impl IntoIterator<Item = Argument>,
    ) {
        if n_workgroups > 0 {
            let arguments = arguments.into_iter().collect();
            self.steps.push(Step::Dispatch { kernel, arguments, n_workgroups });
        }
    }

    /// Reads back some bytes of a buffer. Returns where they will be in the batch's readback.
    pub(crate) fn fetch(&mut self, buffer: &wgpu::Buffer, bytes: Range<usize>) -> Range<usize> {
        let start = self.n_fetched_bytes.next_multiple_of(wgpu::MAP_ALIGNMENT as usize);
        self.n_fetched_bytes = start + bytes.len();
        self.steps.push(Step::Copy { from: Some(buffer.clone()), bytes, to: None, start });
        start..self.n_fetched_bytes
    }

    /// The commands, in parts that are each to be submitted alone. With a `clock`, each dispatch
    /// writes the ticks of its start and its end there.
    pub(crate) fn encode(
        &self,
        gpu: &Gpu,
        [tables, readback]: [&wgpu::Buffer; 2],
        clock: Option<&wgpu::QuerySet>,
    ) -> Vec<wgpu::CommandEncoder> {
        let new_encoder = || gpu.device.create_command_encoder(&Default::default());
        let (mut parts, mut encoder) = (Vec::new(), new_encoder());
        let (mut n_values, mut numbers) = (0, 0..MAX_TIMED as u32);
        for step in &self.steps {
            match step {
                Step::Clear { buffer, bytes } => {
                    encoder.clear_buffer(buffer, bytes.start as u64, Some(bytes.len() as u64));
                }
                Step::Copy { from, bytes, to, start } => encoder.copy_buffer_to_buffer(
                    from.as_ref().unwrap_or(tables),
                    bytes.start as u64,
                    to.as_ref().unwrap_or(readback),
                    *start as u64,
                    bytes.len() as u64,
                ),
                Step::Dispatch { kernel, arguments, n_workgroups } => {
                    let n_own = n_workgroups.saturating_mul(kernel.most_values());
                    if n_values > 0 && n_own > MAX_VALUES.saturating_sub(n_values) {
                        parts.push(std::mem::replace(&mut encoder, new_encoder()));
                        n_values = 0;
                    }
                    n_values += n_own;
                    let timestamp_writes = clock.zip(numbers.next()).map(|(query_set, number)| {
                        wgpu::ComputePassTimestampWrites {
                            query_set,
                            beginning_of_pass_write_index: Some(2 * number),
                            end_of_pass_write_index: Some(2 * number + 1),
                        }
                    });
                    let pipeline = gpu.pipeline(kernel);
                    let bindings = bind(gpu, &pipeline, arguments, tables);
                    let options = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
                    let mut pass = encoder.begin_compute_pass(&options);
                    pass.set_pipeline(&pipeline);
                    pass.set_bind_group(0, &bindings, &[]);
                    let (width, height) =
                        (GRID_WIDTH.min(*n_workgroups), n_workgroups.div_ceil(GRID_WIDTH));
                    pass.dispatch_workgroups(width as u32, height as u32, 1);
                }
            }
        }
        parts.push(encoder);
        parts
    }
}

fn bind(
    gpu: &Gpu,
    pipeline: &wgpu::ComputePipeline,
    arguments: &[Argument],
    tables: &wgpu::Buffer,
) -> wgpu::BindGroup {
    let entries = arguments.iter().zip(0..).map(|(argument, binding)| {
        let resource = match argument {
            Argument::Whole(buffer) => buffer.as_entire_binding(),
            Argument::Table(bytes) => wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer: tables,
                offset: bytes.start as u64,
                size: NonZeroU64::new(bytes.len() as u64),
            }),
        };
        wgpu::BindGroupEntry { binding, resource }
    });
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &entries.collect::<Vec<_>>(),
    })
}

/// Converts numbers for a kernel. Paging keeps them all within 32 bits.
pub(crate) fn words<const N: usize>(numbers: [usize; N]) -> [u32; N] {
    numbers.map(|number| number as u32)
}
