"""The categories of a matrix or a model, as XGBoost gives them."""

from typing import Any

from . import _native


class Categories:
    """Each column's categories. It may be given as `feature_types`."""

    def __init__(self, schema: _native.Schema) -> None:
        self._names = schema.names or [f"f{idx}" for idx in range(schema.n_columns)]
        self._levels, self._categorical = schema.typed_levels(), set(schema.categorical)

    def to_arrow(self) -> list[tuple[str, Any]]:
        """Each column's name, and its categories as a PyArrow array, or None if unnamed."""
        import pyarrow as pa

        arrays = {idx: pa.array(levels) for idx, levels in self._levels.items()}
        return [(name, arrays.get(idx)) for idx, name in enumerate(self._names)]

    def empty(self) -> bool:
        """Whether no column has named categories."""
        return not self._levels

    def _types(self) -> list[str]:
        return ["c" if idx in self._categorical else "q" for idx in range(len(self._names))]
