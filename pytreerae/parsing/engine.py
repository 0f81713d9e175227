"""One loaded UDPipe model, and the loop that runs it in a worker process."""

from __future__ import annotations

import json
import re
import signal
import sys

from ufal import udpipe

from pytreerae.errors import InputError

# Parse time grows with the square of the length.
MOST_PARSED_WORDS = 5_000

# UDPipe would end the sentence at some of these, and keep the others inside a word.
_BREAKS = re.compile("[\x00-\x1f\x7f\x85\u2028\u2029\ufeff]")


class Engine:
    """Not thread-safe, and it holds the GIL while it parses."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._model = udpipe.Model.load(path)
        if self._model is None:
            raise InputError(path, None, "the UDPipe model is cut short or damaged")
        self._tokenizer = self._model.newTokenizer("presegmented")
        if self._tokenizer is None:
            raise InputError(path, None, "the UDPipe model has no tokenizer")
        self._writer = udpipe.OutputFormat.newConlluOutputFormat()

    def parse(self, line: str) -> str | None:
        """The CoNLL-U rows of one line: empty if it is blank, None if it is too long."""
        sentence, error = udpipe.Sentence(), udpipe.ProcessingError()
        self._tokenizer.setText(_BREAKS.sub(" ", line).encode(errors="replace").decode())
        found = self._tokenizer.nextSentence(sentence, error)
        if len(sentence.words) - 1 > MOST_PARSED_WORDS:
            return None
        for stage in (self._model.tag, self._model.parse):
            if found and not error.occurred():
                stage(sentence, udpipe.Model.DEFAULT, error)
        if error.occurred():
            raise InputError(self._path, None, f"UDPipe failed: {error.message}")
        rows = self._writer.writeSentence(sentence).split("\n") if found else []
        return "".join(f"{row}\n" for row in rows if row and not row.startswith("#"))


def serve(path: str) -> None:
    """Answers each JSON list of lines with a list of parses, or with the cause of a failure."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    try:
        engine = Engine(path)
        for request in sys.stdin:
            print(json.dumps([engine.parse(line) for line in json.loads(request)]), flush=True)
    except InputError as error:
        print(json.dumps(error.cause), flush=True)
