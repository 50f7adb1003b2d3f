//! Table files in and out of hedgerow.
