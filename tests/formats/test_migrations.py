"""Old files are upgraded as they are read, and all other code sees only the current format."""

import dataclasses
import importlib
import pickle
import pkgutil
import shutil
import subprocess
import sys

import numpy as np
import pytest
from support import STORED, toy_pairs

import pytreerae as rae
from pytreerae.formats.migrations import settings as history
from pytreerae.formats.migrations.files import FORMAT_VERSION
from pytreerae.formats.migrations.pickles import PICKLED_NAMES
from pytreerae.formats.model_file import read_model_file, write_model_file
from pytreerae.training.settings import Settings

MODELS = sorted(STORED.glob("*.safetensors"))


def classes_of_settings():
    """Those that no other extends. A base's settings are among theirs."""
    for module in pkgutil.walk_packages(rae.__path__, "pytreerae."):
        if module.name.endswith("config"):
            importlib.import_module(module.name)
    waiting = [Settings]
    for kind in waiting:
        waiting += kind.__subclasses__()
    return [k for k in waiting if not k.__subclasses__() and k.__module__.startswith("pytreerae.")]


def unrecorded_settings(kind):
    """How a class differs from the recorded kind that is most like it."""
    names = {field.name for field in dataclasses.fields(kind)}
    recorded = [
        {*first.split(), *history.added_since(0, name)} for name, first in history.FIRST.items()
    ]
    return min((names ^ known for known in recorded), key=len)


def test_every_setting_has_its_line_in_the_migrations():
    kinds = classes_of_settings()
    assert len(kinds) >= 10
    unrecorded = {kind.__name__: names for kind in kinds if (names := unrecorded_settings(kind))}
    assert not unrecorded, "say in formats/migrations/settings.py what older files meant"
    assert max(history.ADDED) <= FORMAT_VERSION


def test_a_setting_with_no_migration_is_found():
    for kind in classes_of_settings():
        fields = [field.name for field in dataclasses.fields(kind)]
        grown = dataclasses.make_dataclass("Grown", [*fields, "novelty"])
        assert "novelty" in unrecorded_settings(grown)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_an_old_file_is_saved_in_the_current_format_and_means_the_same(path, tmp_path):
    old = read_model_file(path)
    write_model_file(old, tmp_path / "new")
    new = read_model_file(tmp_path / "new")
    assert new.version == FORMAT_VERSION
    assert new.settings == old.settings
    assert pickle.loads(pickle.dumps(old)).settings == old.settings
    assert new.tensors.keys() == old.tensors.keys()
    for name, tensor in old.tensors.items():
        np.testing.assert_array_equal(new.tensors[name], tensor, strict=True)


def test_an_old_file_gets_what_it_meant_and_not_the_default():
    autoencoder = rae.load(STORED / "v1-default.safetensors").info()["settings"]
    assert (autoencoder["correction_rank"], autoencoder["paraphraser"]) == (0, False)
    assert rae.load(STORED / "v1-attention.safetensors").info()["settings"]["recurrence"] == "plain"


def test_a_file_cannot_shed_its_checksum(tmp_path):
    content = (STORED / "v3-attention.safetensors").read_bytes()
    (tmp_path / "m").write_bytes(content.replace(b"checksum", b"checksun"))
    with pytest.raises(rae.InputError, match="its checksum is wrong"):
        rae.load(tmp_path / "m")


def test_a_pickle_from_a_later_release_asks_for_an_upgrade():
    file = read_model_file(STORED / "v1-kn.safetensors")
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
        file.__setstate__(file.__getstate__() | {"format_version": 99})


def test_an_old_checkpoint_of_another_kind_of_model_is_refused_as_such(tmp_path):
    shutil.copy(STORED / "v2-autoencoder.checkpoint", tmp_path / "c")
    with pytest.raises(rae.InputError, match="another kind of model"):
        rae.RCTM.train(toy_pairs(40), hidden=4, checkpoint=tmp_path / "c", resume=True)


def test_every_name_that_a_release_pickled_is_found():
    for module, names in PICKLED_NAMES.items():
        for name in names:
            found = pickle.loads(f"c{module}\n{name}\n.".encode())
            assert found is getattr(rae, name) if name in rae.__all__ else callable(found)
        assert not hasattr(sys.modules[module], "Novelty")


def test_a_class_that_left_a_module_that_still_exists_is_found():
    script = """
import pickle, pytreerae, pytreerae.text.tree as module
assert not type(module.__loader__).__module__.startswith("pytreerae.")
from pytreerae.formats.migrations.pickles import PICKLED_NAMES
PICKLED_NAMES["pytreerae.text.tree"].append("Decoded")
assert pickle.loads(b"cpytreerae.text.tree\\nDecoded\\n.") is pytreerae.Decoded
"""
    subprocess.run([sys.executable, "-c", script], check=True)
