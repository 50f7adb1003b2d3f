//! Tables as people write them.
