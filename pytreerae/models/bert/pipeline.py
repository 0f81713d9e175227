"""The files in which sentence-transformers describes a model, in its old layouts and its new.

modules.json lists a transformer, a pooling, and then dense layers and normalising, each with a
folder. A plain checkpoint has no such list, and gets the mean of its tokens, as it does there.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, TypeVar

import msgspec

from pytreerae.formats.hub import Repository, file_within
from pytreerae.models.bert.config import Step
from pytreerae.models.bert.network import Pooling

_Settings = TypeVar("_Settings")

_POOLINGS: dict[str, Pooling] = {
    "cls": "cls",
    "max": "max",
    "mean": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len",
    "weightedmean": "weighted_mean",
    "lasttoken": "last",
}
# In the old layout each has a flag, and they are joined in this order.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_DENSE_ACTIVATIONS: dict[str, Step] = {"Identity": "linear", "Tanh": "tanh"}
_TRANSFORMER_FILES = [
    f"sentence_{family}_config.json"
    for family in ("bert", "roberta", "distilbert", "camembert", "xlm-roberta")
]
# Settings that change the vectors in ways that we do not follow.
_UNFOLLOWED = ("processing_kwargs", "query_length", "document_length", "query_expansion")
_SENTENCE = "sentence_embedding"


class _Module(msgspec.Struct):
    type: str
    path: str = ""

    @property
    def name(self) -> str:
        """The class's own name if it is the library's, which has moved its classes about."""
        is_standard = self.type.startswith("sentence_transformers.")
        return self.type.rpartition(".")[2] if is_standard else self.type


class _ModelSettings(msgspec.Struct):
    model_type: str = "SentenceTransformer"
    prompts: dict[str, str | None] = {}
    default_prompt_name: str | None = None
    truncate_dim: int | None = None


class _TransformerSettings(msgspec.Struct):
    max_seq_length: int | None = None
    do_lower_case: bool = False
    transformer_task: str = "feature-extraction"
    module_output_name: str = "token_embeddings"
    processing_kwargs: Any = None
    query_length: Any = None
    document_length: Any = None
    query_expansion: Any = None


class _StepSettings(msgspec.Struct):
    activation_function: str = "Tanh"
    use_residual: bool = False
    module_input_name: str = _SENTENCE
    module_output_name: str | None = None


@dataclass
class Pipeline:
    """What the files say. See `PretrainedConfig` for the settings that it also has."""

    folder: str = ""  # the transformer's
    max_tokens: int | None = None
    lower_case: bool = False
    pooling: tuple[Pooling, ...] = ("mean",)
    pools_prompt: bool = True
    steps: list[tuple[Step, str]] = field(default_factory=list)  # each with its folder
    kept_size: int | None = None
    prompts: dict[str, str] = field(default_factory=dict)
    prompt: str = ""


def read_pipeline(repository: Repository) -> Pipeline:
    """Reads what surrounds a model's transformer. It touches no weights.

    Raises:
        InputError: If a file is damaged, or calls for something that we do not run, which the
            message names.
    """
    pipeline = Pipeline()
    if repository.lacks("modules.json"):
        return pipeline
    modules = repository.read_json("modules.json", list[_Module])
    _read_model_settings(repository, pipeline)
    _check_modules(repository, modules)
    transformer, pooling, *later = modules
    _read_transformer(repository, transformer.path, pipeline)
    _read_pooling(repository, pooling.path, pipeline)
    for module in later:
        if module.name != "Dropout":  # which acts only in training
            pipeline.steps.append((_step_of(repository, module), module.path))
    return pipeline


def _unsupported(repository: Repository, what: str) -> Exception:
    return repository.refusal(f"it has {what}, which pytreerae does not run")


def _optional(repository: Repository, file: str, schema: type[_Settings]) -> _Settings:
    return repository.read_json(file, schema) if repository.has(file) else schema()


def _check_modules(repository: Repository, modules: list[_Module]) -> None:
    names = [module.name for module in modules]
    later_names = {"Dense", "Normalize", "Dropout"}
    for module in modules:
        if module.name not in {"Transformer", "Pooling", *later_names}:
            raise _unsupported(repository, f"the module {module.name}")
        folder = PurePosixPath(module.path.replace("\\", "/"))
        if folder.is_absolute() or ".." in folder.parts:
            raise repository.damage("modules.json", f"{module.path} lies outside the model")
    if names[:2] != ["Transformer", "Pooling"] or not later_names.issuperset(names[2:]):
        raise repository.refusal(
            f"its modules are {', '.join(names) or 'none'}, "
            "but pytreerae runs only a Transformer that is followed by one Pooling"
        )


def _read_model_settings(repository: Repository, pipeline: Pipeline) -> None:
    file = "config_sentence_transformers.json"
    settings = _optional(repository, file, _ModelSettings)
    if settings.model_type != "SentenceTransformer":
        raise repository.refusal(f"this is a {settings.model_type}, not a sentence encoder")
    pipeline.kept_size = settings.truncate_dim
    pipeline.prompts = {name: prompt or "" for name, prompt in settings.prompts.items()}
    if settings.default_prompt_name is None:
        return
    if settings.default_prompt_name not in pipeline.prompts:
        raise repository.damage(file, f"it has no prompt {settings.default_prompt_name!r}")
    pipeline.prompt = pipeline.prompts[settings.default_prompt_name]


def _read_transformer(repository: Repository, folder: str, pipeline: Pipeline) -> None:
    files = [file_within(folder, name) for name in _TRANSFORMER_FILES]
    file = next(filter(repository.has, files), files[0])
    settings = _optional(repository, file, _TransformerSettings)
    if settings.transformer_task != "feature-extraction":
        raise _unsupported(repository, f"the task {settings.transformer_task}")
    if settings.module_output_name != "token_embeddings":
        raise _unsupported(repository, f"the output {settings.module_output_name}")
    for name in _UNFOLLOWED:
        if getattr(settings, name):
            raise _unsupported(repository, f"the setting {name}")
    pipeline.folder = folder
    pipeline.max_tokens = settings.max_seq_length
    pipeline.lower_case = settings.do_lower_case


def _read_pooling(repository: Repository, folder: str, pipeline: Pipeline) -> None:
    settings = repository.read_json(file_within(folder, "config.json"), dict[str, Any])
    modes = settings.get("pooling_mode")
    if not modes:
        flags = [key for key in settings if key.startswith("pooling_mode_") and settings[key]]
        modes = [mode for flag, mode in _POOLING_FLAGS.items() if flag in flags]
        modes += [flag for flag in flags if flag not in _POOLING_FLAGS]
    names = [str(mode) for mode in modes] if isinstance(modes, list) else [str(modes)]
    for name in names:
        if name not in _POOLINGS:
            raise _unsupported(repository, f"the pooling {name}")
    pipeline.pooling = tuple(_POOLINGS[name] for name in names or ["mean"])
    pipeline.pools_prompt = bool(settings.get("include_prompt", True))


def _step_of(repository: Repository, module: _Module) -> Step:
    file = file_within(module.path, "config.json")
    is_dense = module.name == "Dense"
    if is_dense:
        settings = repository.read_json(file, _StepSettings)
    else:
        settings = _optional(repository, file, _StepSettings)
    for name in (settings.module_input_name, settings.module_output_name or _SENTENCE):
        if name != _SENTENCE:
            raise _unsupported(repository, f"a {module.name} of {name}")
    if not is_dense:
        return "normalise"
    activation = settings.activation_function.rpartition(".")[2]
    if activation not in _DENSE_ACTIVATIONS:
        raise _unsupported(repository, f"a Dense with the activation {activation}")
    if settings.use_residual:
        raise _unsupported(repository, "a Dense with a residual")
    return _DENSE_ACTIVATIONS[activation]
