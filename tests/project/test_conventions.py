"""How the repository's Python is laid out and named."""

import ast
from collections import Counter

from support import ROOT

TESTS = sorted((ROOT / "tests").rglob("test_*.py"))
# Beside the package's folders: the native core, and the repository as a whole.
OTHER_FOLDERS = {"core", "project"}


def nodes_of(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def imported_names(path):
    """Every part of every dotted name that the file imports."""
    for node in nodes_of(path):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
            yield from (part for name in names for part in name.split("."))


def test_no_test_file_is_imported():
    stems = {path.stem for path in TESTS}
    files = [path for folder in ("tests", "benchmarks") for path in (ROOT / folder).rglob("*.py")]
    assert [path.name for path in files if stems.intersection(imported_names(path))] == []


def test_the_folders_of_tests_mirror_the_package():
    folders = {path.parent.relative_to(ROOT / "tests") for path in TESTS}
    strays = {str(folder) for folder in folders if not (ROOT / "pytreerae" / folder).is_dir()}
    assert strays == OTHER_FOLDERS


def test_no_two_test_files_share_a_name():
    """pytest imports each by its name alone."""
    counts = Counter(path.name for path in TESTS)
    assert [name for name, count in counts.items() if count > 1] == []


def variable_names(path):
    for node in nodes_of(path):
        if isinstance(node, ast.Name):
            yield node.id
        elif isinstance(node, ast.arg):
            yield node.arg


def test_no_variable_is_named_own():
    """It says whose a thing is, and never what."""
    folders = ["pytreerae", "tests", "benchmarks", "examples", "fuzz", "tools", "recipes"]
    files = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    assert [str(p.relative_to(ROOT)) for p in files if "own" in variable_names(p)] == []
