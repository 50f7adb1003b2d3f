//! hedgerow's tree grower and its CPU histogram backend.
