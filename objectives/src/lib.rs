//! The losses that hedgerow trains on.
