//! An open GPU device, which all the jobs of a process share.
//!
//! wgpu reports a failure asynchronously, on any thread, and panics if no handler is set. So a
//! handler keeps the first failure, and every later wait returns it. Nothing is read from a device
//! that has failed.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::time::{Duration, Instant};

use hedgerow_support::threads::lock;

use crate::activity::record;
use crate::adapter::{Adapter, AdapterKind};
use crate::error::{GpuError, Result, catch_panics};
use crate::kernel::Kernel;

/// The largest binding that is requested. It keeps every index within 31 bits, and every kernel
/// well within a desktop driver's time limit.
const MAX_BINDING_BYTES: u64 = 1 << 30;
const MAX_WORKGROUP_BYTES: u32 = 32 << 10;

/// The longest wait for a device, after which it counts as lost. No submission needs a tenth of it,
/// except on a software driver.
const DEADLINE: Duration = Duration::from_secs(300);
const SOFTWARE_DEADLINE: Duration = Duration::from_secs(3600);

/// The submissions that are still to be made before a device is destroyed, if that was asked for.
static SUBMISSIONS_LEFT: Mutex<Option<u64>> = Mutex::new(None);

/// The open devices, by their adapters' numbers.
static OPEN: Mutex<BTreeMap<usize, Arc<Gpu>>> = Mutex::new(BTreeMap::new());

pub(crate) struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    /// The largest buffer that a kernel can use.
    pub(crate) binding_bytes: u64,
    pub(crate) binding_alignment: usize,
    /// The memory that a workgroup has to itself.
    pub(crate) workgroup_bytes: u32,
    buffer_bytes: u64,
    deadline: Duration,
    failure: Arc<OnceLock<GpuError>>,
    pipelines: Mutex<HashMap<Kernel, wgpu::ComputePipeline>>,
    views: Mutex<Views>,
}

/// Counts the host's views of mapped buffers, since a device must not be destroyed while one is
/// open.
#[derive(Default)]
struct Views {
    n_open: usize,
    is_closing: bool,
}

/// Closes every open GPU and frees its memory. A job that is using one finds it lost, and a later
/// job opens it again.
pub fn close_devices() {
    for gpu in std::mem::take(&mut *lock(&OPEN)).into_values() {
        gpu.change_views(|views| views.is_closing = true);
    }
}

/// Destroys a device just before the submission of this number, counted from now, to test recovery.
/// Returns whether the loss that was asked for before is still to come.
#[doc(hidden)]
pub fn lose_device_at(submission: Option<u64>) -> bool {
    std::mem::replace(&mut *lock(&SUBMISSIONS_LEFT), submission).is_some()
}

impl Gpu {
    /// The adapter's device, opened now if it is not open or has failed.
    pub(crate) fn of(adapter: &Adapter) -> Result<Arc<Self>> {
        static OWNER: OnceLock<u32> = OnceLock::new();
        if *OWNER.get_or_init(std::process::id) != std::process::id() {
            let problem = "a forked process cannot use its parent's GPU driver; spawn it instead";
            return Err(GpuError::Unsupported(problem.to_owned()));
        }
        let mut open = lock(&OPEN);
        if let Some(gpu) = open.get(&adapter.ordinal).filter(|gpu| gpu.check().is_ok()) {
            return Ok(Arc::clone(gpu));
        }
        let gpu = Arc::new(catch_panics(|| Self::open(adapter))??);
        open.insert(adapter.ordinal, Arc::clone(&gpu));
        Ok(gpu)
    }

    fn open(adapter: &Adapter) -> Result<Self> {
        let offered = adapter.handle.limits();
        let binding_bytes = (offered.max_storage_buffer_binding_size)
            .min(offered.max_buffer_size)
            .min(MAX_BINDING_BYTES);
        let workgroup_bytes = offered.max_compute_workgroup_storage_size.min(MAX_WORKGROUP_BYTES);
        let alignment = offered
            .min_storage_buffer_offset_alignment
            .max(offered.min_uniform_buffer_offset_alignment);
        let required_limits = wgpu::Limits {
            max_storage_buffer_binding_size: binding_bytes,
            max_buffer_size: offered.max_buffer_size,
            max_storage_buffers_per_shader_stage: 8,
            max_compute_workgroup_storage_size: workgroup_bytes,
            min_storage_buffer_offset_alignment: alignment,
            min_uniform_buffer_offset_alignment: alignment,
            ..wgpu::Limits::downlevel_defaults()
        };
        let required_features = adapter.handle.features() & wgpu::Features::TIMESTAMP_QUERY;
        let request =
            wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.handle.request_device(&request))
            .map_err(GpuError::failed)?;

        let failure = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (Arc::clone(&failure), Arc::clone(&failure));
        device.on_uncaptured_error(Arc::new(move |error| {
            on_error.get_or_init(|| GpuError::failed(error));
        }));
        device.set_device_lost_callback(move |reason, message| {
            on_loss.get_or_init(|| {
                GpuError::Lost(format!("{reason:?} {message}").trim().to_lowercase())
            });
        });
        let buffer_bytes = offered.max_buffer_size;
        Ok(Self {
            device,
            queue,
            binding_bytes,
            binding_alignment: alignment as usize,
            workgroup_bytes,
            buffer_bytes,
            deadline: if adapter.kind == AdapterKind::Software {
                SOFTWARE_DEADLINE
            } else {
                DEADLINE
            },
            failure,
            pipelines: Mutex::default(),
            views: Mutex::default(),
        })
    }

    /// Returns the device's first failure, if it has had one.
    pub(crate) fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |failure| Err(failure.clone()))
    }

    /// Ends the device's use, for this reason unless it already has one.
    pub(crate) fn fail(&self, failure: &GpuError) {
        self.failure.get_or_init(|| failure.clone());
    }

    pub(crate) fn has_clock(&self) -> bool {
        self.device.features().contains(wgpu::Features::TIMESTAMP_QUERY)
    }

    /// Must be called within [`guarded`](Self::guarded).
    pub(crate) fn submit(&self, commands: wgpu::CommandEncoder) -> Option<wgpu::SubmissionIndex> {
        let left = lock(&SUBMISSIONS_LEFT).take_if(|left| {
            *left = left.wrapping_sub(1);
            *left == u64::MAX
        });
        if left.is_some() {
            self.change_views(|views| views.is_closing = true);
        }
        self.queue.submit([commands.finish()])
    }

    /// Runs some wgpu calls. If they fail, the device is not used again.
    pub(crate) fn guarded<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check()?;
        let outcome = catch_panics(calls).flatten();
        if let Err(failure) = &outcome {
            // wgpu reports a lost device only when polled, and that explains the failure better.
            if !matches!(failure, GpuError::Lost(_)) {
                let _ = catch_panics(|| self.wait(None, Instant::now()));
            }
            self.fail(failure);
        }
        self.check().and(outcome)
    }

    pub(crate) fn create_buffer(
        &self,
        size: u64,
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer> {
        if size > self.buffer_bytes {
            return Err(GpuError::OutOfMemory);
        }
        let request =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        let (buffer, shortage) = self.guarded(|| {
            let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
            let buffer = self.device.create_buffer(&request);
            Ok((buffer, pollster::block_on(scope.pop())))
        })?;
        shortage.map_or(Ok(buffer), |_| Err(GpuError::OutOfMemory))
    }

    /// A kernel's pipeline, compiled on first use.
    pub(crate) fn pipeline(&self, kernel: &Kernel) -> wgpu::ComputePipeline {
        let mut pipelines = lock(&self.pipelines);
        pipelines.entry(kernel.clone()).or_insert_with(|| kernel.compile(&self.device)).clone()
    }

    /// Maps the first `n_bytes` of a buffer, once the submission that `last_used` it is done.
    pub(crate) fn map(
        &self,
        buffer: &wgpu::Buffer,
        n_bytes: u64,
        mode: wgpu::MapMode,
        last_used: Option<wgpu::SubmissionIndex>,
    ) -> Result<()> {
        let start = Instant::now();
        self.guarded(|| {
            let (sender, receiver) = mpsc::channel();
            buffer.map_async(mode, ..n_bytes, move |outcome| drop(sender.send(outcome)));
            loop {
                self.wait(last_used.clone(), start)?;
                // The callback may run in another thread's poll, and never runs on a lost device.
                match receiver.recv_timeout(Duration::from_millis(10)) {
                    Err(mpsc::RecvTimeoutError::Timeout) => self.check()?,
                    outcome => return outcome.map_err(GpuError::failed)?.map_err(GpuError::failed),
                }
            }
        })?;
        record_wait(start);
        Ok(())
    }

    /// Waits for one submission, or else for all, until the deadline of a wait that began at `start`.
    fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>, start: Instant) -> Result<()> {
        let late = || GpuError::Lost(format!("it gave no answer in {:?}", self.deadline));
        let timeout = Some(self.deadline.checked_sub(start.elapsed()).ok_or_else(late)?);
        match self.device.poll(wgpu::PollType::Wait { submission_index, timeout }) {
            Err(wgpu::PollError::Timeout) => Err(late()),
            outcome => outcome.map(drop).map_err(GpuError::failed),
        }
    }

    /// Runs `work`, which may hold a view of a mapped buffer.
    pub(crate) fn viewing<T>(&self, work: impl FnOnce() -> T) -> T {
        self.change_views(|views| views.n_open += 1);
        let outcome = work();
        self.change_views(|views| views.n_open -= 1);
        outcome
    }

    fn change_views(&self, change: impl FnOnce(&mut Views)) {
        let mut views = lock(&self.views);
        change(&mut views);
        if views.n_open == 0 && std::mem::take(&mut views.is_closing) {
            // If destroying the device fails, nothing more can be done.
            let _ = catch_panics(|| self.device.destroy());
        }
    }

    /// Waits for all the work submitted, which frees the buffers dropped so far.
    pub(crate) fn finish(&self) -> Result<()> {
        let start = Instant::now();
        self.guarded(|| self.wait(None, start)).map(|()| record_wait(start))
    }
}

fn record_wait(start: Instant) {
    let waiting = start.elapsed();
    record(|activity| {
        activity.n_waits += 1;
        activity.waiting += waiting;
    });
}

#[cfg(test)]
impl Gpu {
    pub(crate) fn for_tests() -> Arc<Self> {
        Self::of(Self::test_adapter()).unwrap()
    }

    /// A separate device that refuses any buffer over `buffer_bytes`.
    pub(crate) fn short_of_memory(buffer_bytes: u64) -> Arc<Self> {
        Arc::new(Self { buffer_bytes, ..Self::open(Self::test_adapter()).unwrap() })
    }

    /// A separate device that is given only so long to answer.
    pub(crate) fn with_deadline(deadline: Duration) -> Arc<Self> {
        Arc::new(Self { deadline, ..Self::open(Self::test_adapter()).unwrap() })
    }

    fn test_adapter() -> &'static Adapter {
        crate::adapter::adapters().first().expect("this test needs a GPU, or Mesa's Vulkan driver")
    }
}
