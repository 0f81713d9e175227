"""The core's WordPiece, whose twin is the tokenizers library."""

import pytest
import tokenizers
from natives import compares
from tiny_encoders import word_piece_definition

from pytreerae.text.word_piece_table import WordPieceTable, code_points_of


@pytest.mark.parametrize("settings", [{}, {"lowercase": False}, {"strip_accents": False}])
@compares("WordPieces.split")
def test_the_core_splits_every_character_that_it_takes_as_the_library_does(settings):
    library = tokenizers.Tokenizer.from_str(word_piece_definition(**settings))
    texts = [f"{chr(point)} cat{chr(point)}{chr(point)}s" for point in range(0x2400)]
    texts += ["", "seeing", "##ing", "x" * 100, "x" * 101, "cat¢s"]

    ids, counts = WordPieceTable.of(library).splitter().split(*code_points_of(texts))

    taken = [text for text, count in zip(texts, counts, strict=True) if count >= 0]
    expected = [library.encode(text, add_special_tokens=False).ids for text in taken]
    assert counts[counts >= 0].tolist() == [len(row) for row in expected]
    assert ids.tolist() == [number for row in expected for number in row]
    assert all(counts[ord(character)] >= 0 for character in "a Z.é—’€ж")
    assert counts[ord("[")] == counts[0x2300] == -1
