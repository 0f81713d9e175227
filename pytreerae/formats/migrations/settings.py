"""Which settings each kind of model has had, and what a file means that is older than one."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

# By the first format version whose files all have it, and by kind: each later setting, with the
# value that does what older files did. That is seldom its default.
ADDED: dict[int, dict[str, dict[str, Any]]] = {
    4: {
        "act-tagger": {"cue_rows": 65_536, "redact": False},
        "bridge": {"redact": False},
        "classifier": {"redact": False},
        "pair-classifier": {"redact": False},
        "parser": {"redact": False},
        "rctm": {"patience": 0, "recurrence": "plain", "redact": False},
        "semantic-rae": {
            "critic_examples": 0,
            "normalise": False,
            "paraphraser": True,
            "redact": False,
        },
        "sentence-encoder": {"redact": False},
        "tree-rae": {"correction_rank": 0, "paraphraser": False, "patience": 0, "redact": False},
    },
}
# By kind: the settings in its first files. A new kind adds an entry, and no entry ever changes.
FIRST = {
    "act-tagger": """
        act_dropout batch_size dropout embedding_rate epochs extras hidden learning_rate seed turns
        unseen_words word_size
    """,
    "adapter": """
        batch_size epochs examples learning_rate rank seed
    """,
    "bridge": """
        batch_size dropout epochs hidden learning_rate seed
    """,
    "classifier": """
        batch_size composition dropout embedding_rate encoder epochs extras learning_rate
        reconstruction seed unseen_words word_size
    """,
    "distilled": """
        batch_size dense_size embedding_rate epochs learning_rate lexical_share lexical_size
        most_pieces negation_share paragraph_share residual_size seed state_size structure_share
        structure_size view_size
    """,
    "meaning": """
        batch_size embedding_rate epochs learning_rate meaning_size negation_share ngram_rows seed
        structure_share trained_words unseen_words word_dropout word_size
    """,
    "pair-classifier": """
        batch_size composition embedding_rate epochs extras grid learning_rate seed unseen_words
        word_size
    """,
    "parser": """
        arc_size batch_size dropout embedding_rate epochs hidden input_dropout label_size layers
        learning_rate patience retyped seed spelling_size tokenizer_epochs unseen_words word_dropout
        word_size
    """,
    "pretrained encoder": """
        activation buckets epsilon heads inner_width layers positions vocabulary width
    """,
    "rctm": """
        batch_size context cooldown dropout embedding_rate epochs frequent_words hidden
        initial_squares kind learning_rate lowercase min_count order seed smoothing softmax source
        subwords text word_dropout
    """,
    "semantic-rae": """
        batch_size embedding_rate epochs form_size learning_rate meaning_size negation_share
        ngram_rows patience responder_epochs seed structure_share trained_words unseen_words
        word_dropout word_size writer_batch_size writer_common_words writer_dropout writer_epochs
        writer_hidden writer_learning_rate writer_words
    """,
    "sentence-encoder": """
        batch_size composition embedding_rate epochs extras learning_rate seed unseen_words
        word_size
    """,
    "taught": """
        batch_size critic_examples dense_size embedding_rate epochs form_size learning_rate
        lexical_share lexical_size most_pieces negation_share paragraph_share paraphraser redact
        residual_size responder_epochs seed state_size structure_share structure_size view_size
    """,
    "tree-rae": """
        bank_size batch_size embedding_rate encoder_rate epochs hidden join_names learning_rate
        linear_output mark_weight marks max_slots max_words min_slot_count negatives orthogonal_gain
        ranks refine_steps seed sharpness sibling_weight siblings_by_pos spares split_sides
        train_embeddings unfold unseen_words whiten word_size
    """,
    "writer": """
        batch_size common_words dropout epochs hidden learning_rate patience seed
    """,
}


def added_since(version: int, kind: str | None) -> dict[str, Any]:
    """The settings that a file of this version and kind may lack, each with what it then means."""
    added: dict[str, Any] = {}
    for later_version, by_kind in ADDED.items():
        if later_version > version and kind in by_kind:
            added |= by_kind[kind]
    return added


def kind_with(names: Iterable[str]) -> str | None:
    """The kind whose settings are among these names, for a checkpoint, which does not say.

    Where one kind's settings extend another's, it is the fuller one. None if no kind fits.
    """
    known = set(names)
    fitting = [kind for kind, first in FIRST.items() if known.issuperset(first.split())]
    return max(fitting, key=lambda kind: len(FIRST[kind].split()), default=None)
