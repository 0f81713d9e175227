"""One loaded UDPipe model, and the loop that runs it in a worker process."""

import json
import os
import re
import signal
import sys
from collections.abc import Iterable
from typing import Any

from ufal import udpipe

from pytreerae.errors import InputError
from pytreerae.models.parsing import MOST_PARSED_WORDS, is_too_long

# UDPipe would end the sentence at some of these, and keep the others inside a word.
_BREAKS = re.compile("[\x00-\x1f\x7f\x85\u2028\u2029\ufeff]")


class Engine:
    """A loaded UDPipe model.

    It holds the GIL while it parses. Each call has a tokenizer of its own, so needs no lock.

    Raises:
        InputError: If the model is damaged, or has no tokenizer.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._model = udpipe.Model.load(path)
        if self._model is None:
            raise InputError(path, None, "the UDPipe model is cut short or damaged")
        if self._model.newTokenizer("") is None:
            raise InputError(path, None, "the UDPipe model has no tokenizer")

    def split(self, paragraph: str) -> list[str]:
        """The sentences of a paragraph."""
        tokenizer = self._model.newTokenizer("")
        tokenizer.setText(_cleaned(paragraph))
        sentence = udpipe.Sentence()
        sentences = []
        while tokenizer.nextSentence(sentence):
            sentences.append(sentence.getText())
        return sentences

    def parse(self, lines: Iterable[str]) -> list[str | None]:
        """The CoNLL-U rows of each line: empty if it is blank, None if it is too long."""
        tokenizer = self._model.newTokenizer("presegmented")
        writer = udpipe.OutputFormat.newConlluOutputFormat()
        return [self._parse_line(line, tokenizer, writer) for line in lines]

    def _parse_line(self, line: str, tokenizer: Any, writer: Any) -> str | None:
        if is_too_long(line):
            return None
        sentence = udpipe.Sentence()
        error = udpipe.ProcessingError()
        tokenizer.setText(_cleaned(line))
        found = tokenizer.nextSentence(sentence, error)
        if len(sentence.words) - 1 > MOST_PARSED_WORDS:  # the first is UDPipe's root
            return None
        for stage in (self._model.tag, self._model.parse):
            if found and not error.occurred():
                stage(sentence, udpipe.Model.DEFAULT, error)
        if error.occurred():
            raise InputError(self._path, None, f"UDPipe failed: {error.message}")
        rows = writer.writeSentence(sentence).split("\n") if found else []
        return "".join(f"{row}\n" for row in rows if row and not row.startswith("#"))


def _cleaned(text: str) -> str:
    return _BREAKS.sub(" ", text).encode(errors="replace").decode()


def serve(path: str) -> None:
    """Answers each JSON list of lines with a list of parses, or with the cause of a failure."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    try:
        engine = Engine(path)
        for request in sys.stdin:
            print(json.dumps(engine.parse(json.loads(request))), flush=True)
    except BrokenPipeError:
        os._exit(0)  # the parent is gone
    except InputError as error:
        print(json.dumps(error.cause), flush=True)
