//! The native half of hedgerow's Python package.
