"""A line on standard error that says how far a job is, and is written over as it goes."""

import sys
import time

# Seconds before the line first appears, so that a quick job shows none, and between its changes.
_DELAY, _INTERVAL = 0.5, 0.2


def is_interactive() -> bool:
    """Whether someone is likely to be watching: in a terminal, or in a notebook."""
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


class ProgressLine:
    def __init__(self, is_shown: bool) -> None:
        self._due = time.monotonic() + _DELAY if is_shown else float("inf")
        self._width = 0

    def show(
        self, candidate_idx: int, n_candidates: int, n_rounds: int, metric: str, score: float
    ) -> None:
        if time.monotonic() >= self._due:
            line = (
                f"candidate {candidate_idx + 1} of {n_candidates}, {n_rounds} rounds; "
                f"the best {metric} so far is {score:.5g}"
            )
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)
            self._due, self._width = time.monotonic() + _INTERVAL, len(line)

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
