//! The metrics that hedgerow reports.
