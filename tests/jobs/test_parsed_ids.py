"""The ids in `parse`'s output. test_mpi.py holds that of several ranks to be the same."""

import re

import pytest
from support import ROOT, run_command

PARSER = ROOT / "tests/released/5e370ce/parser.safetensors"


@pytest.mark.parametrize("part_size", [1, 1000])
def test_a_sentences_id_is_its_line_number_across_parts(tmp_path, monkeypatch, part_size):
    monkeypatch.setattr("pytreerae.jobs.inputs.PART_SIZE", part_size)
    (tmp_path / "text").write_text("Ada slept.\n\nNoor sang.\nAda slept.\n")
    output = run_command("parse", tmp_path / "text", "--parser", PARSER).stdout
    assert re.findall(r"^# sent_id = (.+)\n# text", output, re.M) == ["1", "3", "4"]
