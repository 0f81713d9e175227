"""Keeps old pickles loading. A pickle names the module of each class, and modules have moved."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

# By former module: the classes that pickles look for there.
_FORMER = {
    "pytreerae.autoencoder.evaluation": ("Evaluation",),
    "pytreerae.generation.request": ("Paraphrase",),
    "pytreerae.parsing.parser": ("Parser",),
    "pytreerae.rctm.model": ("Perplexity", "Score"),
    "pytreerae.rctm.rescoring": ("Tuning",),
    "pytreerae.semantics.acts": ("State",),
    "pytreerae.semantics.scoring": ("Accuracy",),
}
# Where the private ones are now. A public one is found by its public name.
_PRIVATE = {"State": "pytreerae.tasks.classify.acts"}


class _FormerModules:
    """A finder and loader. It has no bases, as `importlib.abc` is slow to import."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        is_package = any(former.rpartition(".")[0] == name for former in _FORMER)
        if is_package or name in _FORMER:
            return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Asks for an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        for name in _FORMER.get(module.__name__, ()):
            home = importlib.import_module(_PRIVATE.get(name, "pytreerae"))
            setattr(module, name, getattr(home, name))


sys.meta_path.append(_FormerModules())  # last, so that it hides no real module
