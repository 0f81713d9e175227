"""Checks on the settings of any model."""

from __future__ import annotations

import dataclasses
import difflib
import math
import numbers
from collections.abc import Collection, Mapping
from typing import Any

from pytreerae.errors import UsageError, check_choice, no_such


def given_settings(config_type: type, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that are not None, if the dataclass has them all."""
    names = [field.name for field in dataclasses.fields(config_type)]
    for name in settings.keys() - set(names):
        raise no_such("setting", name, difflib.get_close_matches(name, names) or names)
    return {name: value for name, value in settings.items() if value is not None}


def check_fields(
    config: Any,
    ranges: Mapping[str, tuple[float, float]],
    choices: Mapping[str, Collection[str]] | None = None,
) -> None:
    """Holds each field to the type of its default. A number with no range must not be negative."""
    for field in dataclasses.fields(config):
        name, value, kind = field.name, getattr(config, field.name), type(field.default)
        if kind in (int, float):
            value = kind(_checked_number(name, value, kind, *ranges.get(name, (0, math.inf))))
            object.__setattr__(config, name, value)
        elif not isinstance(value, kind):
            wanted = "true or false" if kind is bool else "a word"
            raise UsageError(f"{name} must be {wanted}, not {value!r}")
        elif choices and name in choices:
            check_choice(name, value, choices[name])


def _checked_number(name: str, value: Any, kind: type, least: float, most: float) -> Any:
    wanted = numbers.Integral if kind is int else numbers.Real
    is_number = isinstance(value, wanted) and not isinstance(value, bool)
    if not (is_number and least <= value <= most and value < math.inf):
        noun = "a whole number" if kind is int else "a number"
        span = f"from {least} to {most:,}" if most < math.inf else f"of at least {least}"
        raise UsageError(f"{name} must be {noun} {span}, not {value!r}")
    return value


def continued(config: Any, settings: Mapping[str, Any], changeable: Collection[str]) -> Any:
    """The settings of a trained model that goes on training."""
    given = given_settings(type(config), settings)
    for name in given.keys() - set(changeable):
        if given[name] != getattr(config, name):
            raise UsageError(
                f"{name} cannot change in a trained model, which has {getattr(config, name)!r}"
            )
    return dataclasses.replace(config, **{"patience": 0} | given)
