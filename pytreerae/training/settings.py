"""The settings of any model, each held to the type and range that its field declares."""

import dataclasses
import difflib
import sys
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_args, get_origin

import msgspec
import numpy as np
from msgspec import Meta

from pytreerae.errors import UsageError, check_choice, no_such

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Width = Annotated[int, Meta(ge=1, le=4096)]
Rate = Annotated[float, Meta(ge=0, le=sys.float_info.max)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Dropout = Annotated[float, Meta(ge=0, le=0.9)]
SEED = "decides the start, the order of the examples and dropout"
PATIENCE = "epochs with no gain on --dev before training stops; 0 never stops early"
_Self = TypeVar("_Self", bound="Settings")


def setting(default: Any, meaning: str) -> Any:
    """A field with its explanation. One that a subclass declares again keeps the explanation."""
    return dataclasses.field(default=default, metadata={"meaning": meaning})


@dataclasses.dataclass(frozen=True)
class Settings:
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"default": {}}
    preset_noun: ClassVar[str] = "preset"
    changeable: ClassVar[list[str]] = []  # when a trained model goes on training

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = _checked(field.name, getattr(self, field.name), field.type)
            object.__setattr__(self, field.name, value)

    @classmethod
    def of(cls: type[_Self], settings: Mapping[str, Any], preset: str = "default") -> _Self:
        """A preset with some settings changed. A setting of None keeps the preset's."""
        check_choice(cls.preset_noun, preset, cls.presets)
        return cls(**{**cls.presets[preset], **cls._given(settings)})

    @classmethod
    def stored(cls: type[_Self], settings: Mapping[str, Any]) -> _Self:
        """The settings that a model file holds. No default fills a gap: a migration does that.

        Args:
            settings: The file's `config`, by name.

        Returns:
            Exactly those settings.

        Raises:
            ValueError: If one is missing, unknown or out of range, which is damage.
        """
        names = {field.name for field in dataclasses.fields(cls)}
        missing = sorted(names.difference(settings))
        if missing:
            raise ValueError(f"the setting {missing[0]} is missing")
        unknown = sorted(set(settings) - names)
        if unknown:
            raise ValueError(f"the setting {unknown[0]} is unknown")
        return cls(**settings)

    def continued(self: _Self, settings: Mapping[str, Any]) -> _Self:
        """Those of a trained model that goes on training."""
        given = self._given(settings)
        for name in given.keys() - set(self.changeable):
            if given[name] != (held := getattr(self, name)):
                raise UsageError(f"{name} cannot change in a trained model, which has {held!r}")
        return dataclasses.replace(self, **{"patience": 0} | given)

    @classmethod
    def meanings(cls) -> dict[str, str]:
        """Of the settings that users may give, with the range of any that has an upper limit."""
        limits = {
            field.name: f" [{bounds.ge} to {bounds.le:,}]"
            for field in dataclasses.fields(cls)
            for bounds in get_args(field.type)
            if isinstance(bounds, Meta) and bounds.le not in (None, sys.float_info.max)
        }
        return {
            field.name: field.metadata["meaning"] + limits.get(field.name, "")
            for owner in reversed(cls.__mro__)
            for field in vars(owner).get("__dataclass_fields__", {}).values()
            if field.metadata
        }

    @classmethod
    def _given(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        names = [field.name for field in dataclasses.fields(cls)]
        for name in settings.keys() - set(names):
            raise no_such("setting", name, difflib.get_close_matches(name, names) or names)
        return {name: value for name, value in settings.items() if value is not None}


def _checked(name: str, value: Any, kind: Any) -> Any:
    try:
        return msgspec.convert(value.item() if isinstance(value, np.generic) else value, kind)
    except msgspec.ValidationError:
        if get_origin(kind) is Literal:
            raise no_such(name, value, get_args(kind)) from None
        wanted = "true or false" if kind is bool else _range_of(*get_args(kind))
        raise UsageError(f"{name} must be {wanted}, not {value!r}") from None


def _range_of(kind: type, bounds: Meta) -> str:
    noun = "a whole number" if kind is int else "a number"
    if bounds.le in (None, sys.float_info.max):
        return f"{noun} of at least {bounds.ge}"
    return f"{noun} from {bounds.ge} to {bounds.le:,}"
