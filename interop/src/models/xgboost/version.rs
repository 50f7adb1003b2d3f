//! The version of XGBoost that saved a file.

/// A release's major, minor and patch numbers. Every release before 1.0 is all zeros.
pub(super) type Version = [u32; 3];

/// The release whose layout is written. A document with no version is assumed to be from it.
pub(super) const LATEST: Version = [3, 4, 1];
