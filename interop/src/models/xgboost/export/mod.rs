//! Writes XGBoost's formats: JSON, UBJSON and the old binary.

mod binary;
mod common;
mod document;
mod tree;

pub(in crate::models) use binary::{write_base64, write_binary};
pub(in crate::models) use document::{write_json, write_ubjson};
