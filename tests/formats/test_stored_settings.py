"""Every loader reads its stored settings strictly, and none knows of old files."""

import re

import pytest
from support import ROOT, STORED

import pytreerae as rae
from pytreerae.formats.model_file import read_model_file, write_model_file

MODELS = sorted(STORED.glob("*.safetensors"))
SOURCES = sorted((ROOT / "pytreerae").rglob("*.py"))


def open_whole(path):
    """A semantic model reads its writer and its paraphraser only when they are first used."""
    model = rae.load(path)
    if isinstance(model, rae.Bridge):
        model.write([1] * model.size)
        model.model.paraphrase(["The baker slept."])


def configs_in(settings):
    if "config" in settings:
        yield settings["config"]
    for value in settings.values():
        if isinstance(value, dict):
            yield from configs_in(value)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
@pytest.mark.parametrize("cause", ["seed is missing", "novelty is unknown"])
def test_a_current_file_must_have_just_the_settings_of_its_model(path, cause, tmp_path):
    count = len(list(configs_in(read_model_file(path).settings)))
    # The paraphraser of this one also holds a network that nothing reads any more.
    unread = {2} if path.stem == "v2-default" else set()
    for place in set(range(count)) - unread:
        file = read_model_file(path)
        config = list(configs_in(file.settings))[place]
        if "missing" in cause:
            del config["seed"]
        else:
            config["novelty"] = 1
        write_model_file(file, tmp_path / "damaged")
        with pytest.raises(rae.InputError, match=f"damaged: the setting {cause}"):
            open_whole(tmp_path / "damaged")


def test_no_other_code_knows_of_format_versions_or_takes_stored_settings_on_trust():
    signs = re.compile(r"""\.version\s*[<>=!]|[Ff]ormat version|\(\*\*[\w.]+\[["']config""")
    others = [path for path in SOURCES if path.parent.name != "migrations"]
    assert [path.name for path in others if signs.search(path.read_text(encoding="utf-8"))] == []
