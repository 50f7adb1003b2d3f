"""Plots of a model, as in `xgboost.plotting`. They need matplotlib, and trees need Graphviz."""

import io
import re
from collections.abc import Mapping
from typing import Any

from ._booster import Booster
from ._native import XGBoostError
from ._params import Path, as_count

__all__ = ["plot_importance", "plot_tree", "to_graphviz"]

_EDGE = re.compile(r'^(    \d+ -> \d+ \[label="(yes|no)[^"]*" color=)"#\w+"\]$', re.MULTILINE)
_NODE = re.compile(r'^    (\d+) \[ label="', re.MULTILINE)


def plot_importance(
    booster: Any,
    ax: Any = None,
    *,
    height: float = 0.2,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    title: str | None = "Feature importance",
    xlabel: str | None = "Importance score",
    ylabel: str | None = "Features",
    fmap: Path = "",
    importance_type: str = "weight",
    max_num_features: int | None = None,
    grid: bool = True,
    show_values: bool = True,
    values_format: str = "{v}",
    **kwargs: Any,
) -> Any:
    """Draws a bar for each feature's importance, the greatest on top, and returns the axes.

    `booster` is a `Booster`, a fitted estimator, or a dict of scores. `fmap` and `importance_type`
    are as for `Booster.get_score`, and `kwargs` go to matplotlib's `barh`.
    """
    from matplotlib import pyplot

    is_scores = isinstance(booster, Mapping)
    scores = booster if is_scores else _booster_of(booster).get_score(fmap, importance_type)
    if not scores:
        raise XGBoostError("Booster.get_score() results in empty, since no tree has a split")
    ranked = sorted(scores.items(), key=lambda item: item[1])[-(max_num_features or 0) :]
    names, values = zip(*ranked, strict=True)
    ax, places = ax or pyplot.subplots()[1], range(len(values))
    ax.barh(places, values, align="center", height=height, **kwargs)
    # A name is text, even if it has dollar signs.
    ax.set_yticks(places, names, parse_math=False)
    for place, value in enumerate(values if show_values else ()):
        text = values_format.format(v=value)
        ax.annotate(text, (value, place), (3, 0), textcoords="offset points", va="center")
    ax.set_xlim(xlim or (min(0, 1.1 * values[0]), max(0, 1.1 * values[-1])))
    ax.set_ylim(ylim or (-1, len(values)))
    ax.set(title=title, xlabel=xlabel, ylabel=ylabel)
    ax.grid(grid)
    return ax


def to_graphviz(
    booster: Any,
    fmap: Path = "",
    num_trees: int | None = None,
    *,
    rankdir: str | None = None,
    yes_color: str | None = None,
    no_color: str | None = None,
    condition_node_params: Mapping[str, Any] | None = None,
    leaf_node_params: Mapping[str, Any] | None = None,
    with_stats: bool = False,
    tree_idx: int = 0,
    **kwargs: Any,
) -> Any:
    """One tree as a `graphviz.Source`, which a notebook shows.

    Args:
        booster: A `Booster` or a fitted estimator.
        fmap: A feature map's file.
        num_trees: The old name of `tree_idx`.
        rankdir: The direction in which the tree grows, such as "LR".
        yes_color: The colour of the edges marked yes. By default, a missing value's way is blue.
        no_color: The same for no.
        condition_node_params: Graphviz's attributes for splits.
        leaf_node_params: The same for leaves.
        with_stats: Whether to show gains and covers.
        tree_idx: The tree's position, from 0.
        **kwargs: Graphviz's attributes for the graph.
    """
    from graphviz import Source

    position = as_count("tree_idx", tree_idx if num_trees is None else num_trees)
    dot = _booster_of(booster)._model.dot(position, fmap or None, bool(with_stats))
    colors = {"yes": yes_color, "no": no_color}
    dot = _EDGE.sub(
        lambda edge: f"{edge[1]}{_quoted(own)}]" if (own := colors[edge[2]]) else edge[0], dot
    )
    splits = set(re.findall(r"^    (\d+) -> ", dot, re.MULTILINE))
    lines = [f"graph {_attributes({'rankdir': rankdir or 'TB', **kwargs})}"]
    for node in _NODE.findall(dot):
        if params := condition_node_params if node in splits else leaf_node_params:
            lines.append(f"{node} {_attributes(params)}")
    return Source(dot.removesuffix("}") + "".join(f"    {line}\n" for line in lines) + "}")


def plot_tree(booster: Any, fmap: Path = "", *, ax: Any = None, **kwargs: Any) -> Any:
    """Draws one tree, and returns the axes. The other arguments are those of `to_graphviz`."""
    from matplotlib import image, pyplot

    picture = image.imread(io.BytesIO(to_graphviz(booster, fmap, **kwargs).pipe(format="png")))
    ax = ax or pyplot.subplots()[1]
    ax.imshow(picture)
    ax.axis("off")
    return ax


def _booster_of(model: Any) -> Booster:
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    if not isinstance(booster, Booster):
        raise TypeError(f"booster is a {type(model).__name__}; expected a Booster or an estimator")
    return booster


def _attributes(values: Mapping[str, Any]) -> str:
    return f"[{' '.join(f'{_quoted(name)}={_quoted(value)}' for name, value in values.items())}]"


def _quoted(value: Any) -> str:
    return '"' + str(value).replace("\\", "\\\\").replace('"', '\\"') + '"'
