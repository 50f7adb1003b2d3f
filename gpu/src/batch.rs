//! Collects the commands of one GPU submission before any is sent.

use std::num::NonZeroU64;
use std::ops::Range;

use bytemuck::Pod;

use crate::gpu::Gpu;
use crate::kernel::{GRID_WIDTH, Kernel};

/// Every device can bind a buffer at a multiple of this.
const BINDING_ALIGNMENT: usize = 256;

#[derive(Default)]
pub(crate) struct Batch {
    steps: Vec<Step>,
    /// The small tables of kernel arguments, which are uploaded together.
    pub(crate) tables: Vec<u8>,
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

enum Step {
    Clear { buffer: wgpu::Buffer, n_bytes: usize },
    Dispatch { kernel: Kernel, arguments: Vec<Argument>, n_workgroups: usize },
    Fetch { buffer: wgpu::Buffer, place: Range<usize> },
}

impl Batch {
    pub(crate) fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Adds a table of arguments, to be uploaded with the batch.
    pub(crate) fn table<T: Pod>(&mut self, items: &[T]) -> Argument {
        let start = self.tables.len();
        self.tables.extend_from_slice(bytemuck::cast_slice(items));
        let end = self.tables.len().max(start + 1).next_multiple_of(BINDING_ALIGNMENT);
        self.tables.resize(end, 0);
        Argument::Table(start..end)
    }

    /// Zeroes the start of a buffer.
    pub(crate) fn clear(&mut self, buffer: &wgpu::Buffer, n_bytes: usize) {
        self.steps.push(Step::Clear { buffer: buffer.clone(), n_bytes });
    }

    /// Runs a kernel. `arguments` are in the order of its bindings.
    pub(crate) fn dispatch<const N: usize>(
        &mut self,
        kernel: Kernel,
        n_workgroups: usize,
        arguments: [Argument; N],
    ) {
        if n_workgroups > 0 {
            self.steps.push(Step::Dispatch { kernel, arguments: arguments.into(), n_workgroups });
        }
    }

    /// Reads back the start of a buffer. Returns where those bytes will be in the batch's readback.
    pub(crate) fn fetch(&mut self, buffer: &wgpu::Buffer, n_bytes: usize) -> Range<usize> {
        let start = self.n_fetched_bytes.next_multiple_of(wgpu::MAP_ALIGNMENT as usize);
        self.n_fetched_bytes = start + n_bytes;
        let place = start..start + n_bytes;
        self.steps.push(Step::Fetch { buffer: buffer.clone(), place: place.clone() });
        place
    }

    pub(crate) fn encode(
        &self,
        gpu: &Gpu,
        tables: &wgpu::Buffer,
        readback: &wgpu::Buffer,
    ) -> wgpu::CommandBuffer {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        for step in &self.steps {
            match step {
                Step::Clear { buffer, n_bytes } => {
                    encoder.clear_buffer(buffer, 0, Some(*n_bytes as u64));
                }
                Step::Dispatch { kernel, arguments, n_workgroups } => {
                    let pipeline = gpu.pipeline(*kernel);
                    let bindings = bind(gpu, &pipeline, arguments, tables);
                    let mut pass = encoder.begin_compute_pass(&Default::default());
                    pass.set_pipeline(&pipeline);
                    pass.set_bind_group(0, &bindings, &[]);
                    let (width, height) =
                        (GRID_WIDTH.min(*n_workgroups), n_workgroups.div_ceil(GRID_WIDTH));
                    pass.dispatch_workgroups(width as u32, height as u32, 1);
                }
                Step::Fetch { buffer, place } => {
                    let (start, n_bytes) = (place.start as u64, place.len() as u64);
                    encoder.copy_buffer_to_buffer(buffer, 0, readback, start, n_bytes);
                }
            }
        }
        encoder.finish()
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
