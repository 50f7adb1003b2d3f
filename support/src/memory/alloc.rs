//! Zeroed vectors, in huge pages where the system offers them, and the size of memory.

use bytemuck::Zeroable;

use crate::{Error, Result};

/// `len` zeros, in huge pages where the system offers them: training reads its large arrays at
/// random, and small pages would miss the TLB on most reads.
pub fn zeroed<T: Zeroable>(len: usize) -> Vec<T> {
    in_huge_pages(bytemuck::zeroed_vec(len))
}

/// As [`zeroed`], but returns an error if allocation fails. Use it for a length that is a product
/// of sizes, which may dwarf the input.
pub fn try_zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map(in_huge_pages).map_err(|()| {
        let gigabytes = len as f64 * size_of::<T>() as f64 / 1e9;
        Error::data(format!("this needs {gigabytes:.0} GB of memory, more than can be had"))
    })
}

/// The memory of the machine or its container in bytes, or `None` except on Linux.
pub fn system_size() -> Option<u64> {
    let number_after = |path: &str, label: &str| {
        let text = std::fs::read_to_string(path).ok()?;
        text.split_once(label)?.1.split_whitespace().next()?.parse::<u64>().ok()
    };
    let machine = number_after("/proc/meminfo", "MemTotal:").map(|kib| kib.saturating_mul(1024));
    machine.into_iter().chain(number_after("/sys/fs/cgroup/memory.max", "")).min()
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn in_huge_pages<T>(mut values: Vec<T>) -> Vec<T> {
    const HUGE_PAGE: usize = 2 << 20;
    let start = values.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let n_bytes = size_of_val(values.as_slice()).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if n_bytes > 0 {
        // SAFETY: the range lies inside the vector, and this advice leaves its contents alone.
        // A refusal only means small pages, so the result is of no interest.
        unsafe { libc::madvise(start.add(skipped).cast(), n_bytes, libc::MADV_HUGEPAGE) };
    }
    values
}

#[cfg(not(target_os = "linux"))]
fn in_huge_pages<T>(values: Vec<T>) -> Vec<T> {
    values
}
