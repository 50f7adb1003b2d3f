//! The hedgerow command.
