"""No native operator is left without a twin."""

from border.calls import COMPUTE_NOTHING
from natives import comparing_files, native_names


def test_every_operator_is_compared_with_its_twin():
    compared = set().union(*comparing_files().values())
    assert native_names() - compared == set(COMPUTE_NOTHING)
