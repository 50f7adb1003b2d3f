//! Other libraries' model files: the registry of their formats, and a model from its parts.
