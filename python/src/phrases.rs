//! The key phrases of XGBoost's errors, which programs match on.

/// Part of one of the library's messages, and XGBoost's words for the same fault.
const PHRASES: [(&str, &str); 12] = [
    ("the model needs the column", "feature_names mismatch"),
    (
        "columns; the model needs",
        "Feature shape mismatch; Number of columns does not match number of features in booster",
    ),
    ("two columns are named", "feature_names must be unique. Duplicates found"),
    ("parameter objective: no objective", "Unknown objective function"),
    ("parameter eval_metric: no metric", "Unknown metric function"),
    ("parameter booster: no booster", "Unknown gbm type"),
    ("importance_type is", "Unknown feature importance type"),
    ("its importance is weight", "gblinear only has `weight` defined for feature importance"),
    ("the data was binned with", "Inconsistent `max_bin`"),
    ("the label is NaN", "Label contains NaN, infinity or a value too large"),
    ("the label is inf", "Label contains NaN, infinity or a value too large"),
    ("it needs a validation set", "Must have at least 1 validation dataset for early stopping"),
];

/// The `message`, and after it XGBoost's phrase for that fault, if it has one.
pub(crate) fn added_to(message: String) -> String {
    match PHRASES.iter().find(|(own, _)| message.contains(own)) {
        Some((_, phrase)) => format!("{message} ({phrase})"),
        None => message,
    }
}
