//! The constants of XGBoost's old binary format, which its reader and its writer share.

pub(in crate::models::xgboost) const MAGIC: &[u8] = b"binf";
pub(in crate::models::xgboost) const BASE64_MAGIC: &[u8] = b"bs64";
pub(super) const SNAPSHOT_MAGIC: &[u8] = b"CONFIG-offset:";

/// The sizes of the headers, in 32-bit fields. Most of each is reserved.
pub(in crate::models::xgboost) const LEARNER_FIELDS: usize = 34;
pub(in crate::models::xgboost) const GBTREE_FIELDS: usize = 40;
pub(in crate::models::xgboost) const GBLINEAR_FIELDS: usize = 34;
pub(in crate::models::xgboost) const TREE_FIELDS: usize = 37;
/// The flag bit of a node's fields. In the feature index it means that missing values go left, and
/// in the parent index that the node is a left child.
pub(in crate::models::xgboost) const TOP_BIT: u32 = 1 << 31;

/// Whether XGBoost uses an attribute of this name internally.
pub(in crate::models::xgboost) fn is_internal(attribute: &str) -> bool {
    ["objective", "metrics", "count_poisson_max_delta_step"].contains(&attribute)
        || attribute.starts_with("SAVED_PARAM_")
}
