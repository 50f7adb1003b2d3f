"""`compare.py FILE FILE`: whether two outputs have the same words, and numbers that are close."""

import math
import re
import sys
from pathlib import Path

NUMBER = re.compile(r"(-?\d+\.?\d*(?:e[-+]?\d+)?)", re.IGNORECASE)


def agree(first, second):
    ours, theirs = NUMBER.split(first), NUMBER.split(second)
    numbers = zip(map(float, ours[1::2]), map(float, theirs[1::2]), strict=False)
    return ours[::2] == theirs[::2] and all(
        math.isclose(*pair, rel_tol=1e-4, abs_tol=1e-5) for pair in numbers
    )


first, second = (Path(path).read_text().splitlines() for path in sys.argv[1:])
different = [f"< {a}\n> {b}" for a, b in zip(first, second, strict=True) if not agree(a, b)]
print(*different, f"{len(first)} lines, {len(different)} differ", sep="\n")
sys.exit(bool(different) or not first)
