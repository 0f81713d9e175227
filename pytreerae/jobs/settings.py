"""The settings of every model, by the name that a user knows it by."""

from __future__ import annotations

from typing import Any

from pytreerae.errors import check_choice
from pytreerae.models.acts.config import ActsConfig
from pytreerae.models.bridge.config import BridgeConfig
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.t5.adapter import AdapterConfig
from pytreerae.models.translation.config import KINDS, TranslationConfig
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.tasks.classify.config import ClassifierConfig, PairsConfig
from pytreerae.tasks.search.config import EncoderConfig
from pytreerae.tasks.semantic.config import PRESET, SemanticConfig, TaughtConfig
from pytreerae.training.settings import Settings

# Each with the command that trains it.
_MODELS: dict[str, tuple[str, Settings]] = {
    PRESET: (f"train --preset {PRESET}", SemanticConfig()),
    "taught": (f"train --preset {PRESET} --teacher NAME", TaughtConfig()),
    **{name: (f"train --preset {name}", TreeConfig.of({}, name)) for name in TreeConfig.presets},
    "writer": ("train-writer", AdapterConfig()),
    "parse": ("parse train", ParserConfig()),
    "bridge": ("bridge train", BridgeConfig()),
    "similarity": ("similarity train", EncoderConfig()),
    "classify": ("classify train", ClassifierConfig()),
    "pairs": ("pairs train", PairsConfig()),
    "acts": ("acts train", ActsConfig()),
    **{kind: (f"rctm train --kind {kind}", TranslationConfig.of({}, kind)) for kind in KINDS},
}


def training_commands() -> dict[str, str]:
    return {name: command for name, (command, _) in _MODELS.items()}


def explain_settings(name: str) -> dict[str, tuple[Any, str]]:
    """The default and the meaning of each."""
    check_choice("model", name, _MODELS)
    config = _MODELS[name][1]
    meanings = config.meanings()
    return {setting: (getattr(config, setting), meanings[setting]) for setting in meanings}
