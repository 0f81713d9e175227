"""Getting ready all that a packaged model needs, so that it then works with no network."""

from __future__ import annotations

from pathlib import Path

from pytreerae.api.loading import load_as
from pytreerae.api.saved import file_of
from pytreerae.api.tree_rae import TreeRAE, semantic_engine_of
from pytreerae.formats.downloads import located
from pytreerae.formats.model_file import write_model_file
from pytreerae.formats.packaged_models import packaged_file, packaged_name
from pytreerae.progress import say


def set_up(name: str, output: str | None) -> Path:
    """Fetches the model's pretrained parts, and gives its path. `output` takes the package's copy.

    A stored model is never replaced, since only it can read its vectors.
    """
    place = located(name)
    model = load_as(place, TreeRAE)
    if packaged_name(file_of(model)) != name:
        say(
            f"{place} is not the {name} of this release. It stays in use, as its vectors need it; "
            "move it away to have the new one."
        )
        model = TreeRAE(packaged_file(name))
    if output:
        write_model_file(file_of(model), output)
    semantic_engine_of(model, "setup").fetch_pretrained()
    return place
