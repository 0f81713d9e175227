"""In csrc/, a folder includes only itself and the layers below it."""

import re

import pytest
from support import ROOT

CSRC = ROOT / "csrc"
# From the top down. Folders of one layer never include each other.
LAYERS = [
    {"parsing"},
    {"search", "coding"},
    {"operators"},
    {"optimiser"},
    {"weights", "forest"},
    {"kernels"},
    {"runtime"},
]


def forbidden_includes(folder, source):
    layer = next(i for i, folders in enumerate(LAYERS) if folder in folders)
    allowed = {folder}.union(*LAYERS[layer + 1 :])
    ours = set().union(*LAYERS)
    found = []
    for bracket, path in re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', source, re.MULTILINE):
        top = path.split("/")[0]
        is_library = bracket == "<" and top not in {*ours, "pybind11", "Python.h"}
        if ".." in path or not (is_library or top in allowed):
            found.append(path)
    return found


def test_every_folder_has_a_layer():
    assert {path.name for path in CSRC.glob("[!.]*")} == set().union(*LAYERS)


@pytest.mark.parametrize("folder", sorted(set().union(*LAYERS)))
def test_includes_point_down(folder):
    found = {
        path.name: forbidden_includes(folder, path.read_text(encoding="utf-8"))
        for path in (CSRC / folder).rglob("*.[hc]*")
    }
    assert found and not {name: paths for name, paths in found.items() if paths}


@pytest.mark.parametrize(
    "include",
    [
        '"optimiser/gradients.h"',
        "<optimiser/gradients.h>",
        '"forest/forest.h"',
        '"kernels/../search/nearest.h"',
        "<pybind11/numpy.h>",
    ],
)
def test_an_include_that_points_up_or_across_is_found(include):
    source = f'#include <vector>\n#include "kernels/rows.h"\n#include {include}\n'
    assert forbidden_includes("weights", source) == [include[1:-1]]
