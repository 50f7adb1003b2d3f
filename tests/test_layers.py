"""No crate has a cycle among sibling modules, at any depth.

A module depends on a sibling if any file in it names that sibling, or an item that their parent
re-exports from it. Tests are left out, and so are a parent's own items, which its children extend.
"""

import graphlib
import re
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = sorted(path.parent for path in [ROOT / "src/lib.rs", *ROOT.glob("*/src/lib.rs")])


def code_of(path):
    text = re.split(r"#\[cfg\((?:all\()?test\b[^\]]*\]\s*mod \w+ \{", path.read_text("utf-8"))[0]
    return re.sub(r"//.*|\$crate", "", text)


def expand(tree):
    """The paths of a use tree: `a::{b, c::d}` gives `a::b` and `a::c::d`."""
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        paths = ",".join(group[1] + item.strip() for item in group[2].split(",") if item.strip())
        tree = tree[: group.start()] + paths + tree[group.end() :]
    return [tuple(path.split()[0].split("::")) for path in tree.split(",") if path.strip()]


def paths_in(code):
    used = [path for tree in re.findall(r"\buse ([^;]+);", code) for path in expand(tree)]
    inline = re.findall(r"\b(?:crate|super)(?:::\w+)+", code)
    return used + [tuple(path.split("::")) for path in inline]


def dependencies(source):
    """For each module, as a tuple of names, the siblings that it depends on."""
    code = {}
    for path in source.rglob("*.rs"):
        module = tuple(part for part in path.relative_to(source).with_suffix("").parts)
        if "tests" not in module and module != ("main",):
            code[module[:-1] if module[-1] in ("mod", "lib") else module] = code_of(path)

    # For each module, the child that each name which it imports comes from.
    origins = defaultdict(dict)
    for module, text in code.items():
        for path in paths_in(text):
            path = path[1:] if path[0] == "self" else path
            if (*module, path[0]) in code:
                origins[module][path[-1]] = path[0]

    graph = defaultdict(set)
    for module, text in code.items():
        for first, *rest in paths_in(text):
            if first not in ("crate", "super"):
                continue
            target = () if first == "crate" else module[:-1]
            for name in rest:
                if name == "super":
                    target = target[:-1]
                    continue
                while (*target, name) not in code and name in origins[target]:
                    target = (*target, origins[target][name])
                if (*target, name) not in code:
                    break
                target = (*target, name)
            for depth, (own, other) in enumerate(zip(module, target, strict=False), 1):
                if own != other:
                    graph[module[:depth]].add(target[:depth])
                    break
    return graph


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.parent.name)
def test_sibling_modules_form_no_cycle(source):
    graphlib.TopologicalSorter(dependencies(source)).prepare()


def test_a_cycle_through_a_re_export_is_found(tmp_path):
    (tmp_path / "lib.rs").write_text("mod a;\nmod b;\npub use a::{Other, Thing};\n")
    (tmp_path / "a.rs").write_text("pub struct Thing(super::b::Part);\n")
    (tmp_path / "b.rs").write_text("use crate::{Error, Thing};\n")
    with pytest.raises(graphlib.CycleError):
        test_sibling_modules_form_no_cycle(tmp_path)
