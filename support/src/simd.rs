//! Chooses the instruction set at run time, so that one binary suits every processor.
//!
//! Most kernels are plain Rust, compiled once for each instruction set. Rust neither fuses nor
//! reorders floating-point operations, so all the versions round alike.

use std::sync::LazyLock;

use fearless_simd::Level;
#[cfg(target_arch = "x86_64")]
use fearless_simd::Simd;

static LEVEL: LazyLock<Option<Level>> = LazyLock::new(|| {
    let is_forced_scalar = std::env::var_os("HEDGEROW_SIMD").is_some_and(|value| value == "scalar");
    (!is_forced_scalar).then(Level::new)
});

/// Whether `HEDGEROW_SIMD=scalar` asks for the scalar reference version of each kernel.
#[inline]
pub fn is_scalar() -> bool {
    LEVEL.is_none()
}

/// Whether kernels written for AVX2, FMA and POPCNT may run.
#[cfg(target_arch = "x86_64")]
#[inline]
pub fn has_avx2() -> bool {
    LEVEL.is_some_and(|level| level.as_avx2().is_some())
}

/// Runs `kernel` compiled for the best instruction set of this processor.
///
/// Only inlined code gains, so mark the closure and what it calls `#[inline(always)]`.
#[inline]
pub fn vectorized<T>(kernel: impl FnOnce() -> T) -> T {
    // Older sets gain too little over the baseline, SSE2 or NEON, to be worth compiling.
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = LEVEL.and_then(Level::as_avx512) {
        return avx512.vectorize(kernel);
    } else if let Some(avx2) = LEVEL.and_then(Level::as_avx2) {
        return avx2.vectorize(kernel);
    }
    kernel()
}

/// As [`vectorized`], but also uses AVX-512 on the earliest processors that have it. Heavy
/// arithmetic at that width lowers their clock speed, so this is only for kernels that move and
/// combine bits.
#[inline]
#[allow(unsafe_code)]
pub fn vectorized_bitwise<T>(kernel: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() && is_x86_feature_detected!("avx512f") {
        #[target_feature(enable = "avx512f")]
        fn with_avx512<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }
        // SAFETY: the processor has just been found to have the feature.
        return unsafe { with_avx512(kernel) };
    }
    vectorized(kernel)
}
