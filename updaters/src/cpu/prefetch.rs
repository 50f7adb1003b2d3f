//! A hint that memory will soon be read.

/// Starts loading `values[idx]` into cache. An index out of range is harmless.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn prefetch<T>(values: &[T], idx: usize) {
    let address = values.as_ptr().wrapping_add(idx);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults and changes no value, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
