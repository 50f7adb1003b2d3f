//! A GPU buffer that is reused, and replaced only when it is too small.

use wgpu::BufferUsages as Usages;

use crate::error::{GpuError, Result};
use crate::gpu::Gpu;

/// A binding must have room for one item of its kernel's largest struct.
const MIN_BYTES: usize = 512;

/// A growable buffer. The default is in device memory, for kernels to use.
pub(crate) struct Buffer {
    usage: Usages,
    raw: Option<wgpu::Buffer>,
}

impl Default for Buffer {
    fn default() -> Self {
        Self::new(Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST)
    }
}

impl Buffer {
    pub(crate) fn new(usage: Usages) -> Self {
        Self { usage, raw: None }
    }

    pub(crate) fn size(&self) -> usize {
        self.raw.as_ref().map_or(0, |raw| raw.size() as usize)
    }

    pub(crate) fn get(&self) -> Option<wgpu::Buffer> {
        self.raw.clone()
    }

    /// The buffer, which an earlier step must have made.
    pub(crate) fn made(&self) -> Result<wgpu::Buffer> {
        self.get().ok_or_else(|| GpuError::Unsupported("a buffer is no longer there".to_owned()))
    }

    /// The buffer, with room for `n_bytes`. Growing discards its contents.
    pub(crate) fn sized(&mut self, gpu: &Gpu, n_bytes: usize) -> Result<wgpu::Buffer> {
        // The old buffer is dropped first, so that the two are never held together.
        self.raw.take_if(|raw| raw.size() < n_bytes as u64);
        Ok(match &mut self.raw {
            Some(raw) => raw.clone(),
            none => {
                none.insert(gpu.create_buffer(n_bytes.max(MIN_BYTES) as u64, self.usage)?).clone()
            }
        })
    }

    /// The same as [`sized`](Self::sized), but grows by powers of two, for a size that rises
    /// gradually.
    pub(crate) fn with_room(&mut self, gpu: &Gpu, n_bytes: usize) -> Result<wgpu::Buffer> {
        let ample = n_bytes.next_power_of_two().min(gpu.binding_bytes as usize).max(n_bytes);
        self.sized(gpu, if self.size() < n_bytes { ample } else { n_bytes })
    }
}
