"""Letter case as a small class that a model can carry."""

from __future__ import annotations

import enum


class Case(enum.IntEnum):
    LOWER = 0
    TITLE = 1
    UPPER = 2
    MIXED = 3


def case_of(form: str) -> Case:
    if form == form.lower():
        return Case.LOWER
    if form == _title(form):
        return Case.TITLE
    return Case.UPPER if form == form.upper() else Case.MIXED


def with_case(usual_form: str, case: int) -> str:
    """A mixed case, as in "McKay", can only come from the word's usual form."""
    if case == Case.MIXED:
        return usual_form if case_of(usual_form) == Case.MIXED else usual_form.title()
    if case == Case.TITLE:
        return _title(usual_form)
    return usual_form.upper() if case == Case.UPPER else usual_form.lower()


def _title(form: str) -> str:
    return " ".join(part.capitalize() for part in form.split(" "))
