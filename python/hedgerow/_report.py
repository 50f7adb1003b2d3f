"""The page that explains a model."""

from dataclasses import dataclass, field
from html import escape

from . import _native
from ._params import Path


@dataclass(frozen=True)
class Report:
    """One HTML page, with no scripts and no need of a network. A notebook shows it."""

    html: str = field(repr=False)

    def save(self, path: Path) -> None:
        """Writes the page. A failure leaves an old file as it was."""
        _native.write_bytes(path, self.html.encode())

    def _repr_html_(self) -> str:
        # In a frame, so that its styles and the notebook's leave each other alone.
        style = "width:100%;height:80vh;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{escape(self.html)}"></iframe>'
