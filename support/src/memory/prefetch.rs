//! Hints that memory will soon be read.

/// Starts loading `values[idx]` into the L1 cache. An index out of range is harmless.
#[inline(always)]
pub fn prefetch<T>(values: &[T], idx: usize) {
    hint::<true, T>(values.as_ptr().wrapping_add(idx));
}

/// Starts loading `values[idx]` into the L2 cache, which allows several times as many loads in
/// flight as L1.
#[inline(always)]
pub fn prefetch_far<T>(values: &[T], idx: usize) {
    hint::<false, T>(values.as_ptr().wrapping_add(idx));
}

#[inline(always)]
#[allow(unsafe_code)]
fn hint<const IS_NEAR: bool, T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults and changes no value, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        match IS_NEAR {
            true => _mm_prefetch::<_MM_HINT_T0>(address.cast()),
            false => _mm_prefetch::<_MM_HINT_T1>(address.cast()),
        }
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults and changes no value, and every 64-bit ARM processor has it.
    unsafe {
        use std::arch::asm;
        match IS_NEAR {
            true => {
                asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
            }
            false => {
                asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
            }
        }
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}
