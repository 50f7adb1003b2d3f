"""The names that programs import from `xgboost.config`."""

from ._config import config_context, get_config, set_config

__all__ = ["config_context", "get_config", "set_config"]
