"""A parser of either kind, from its file or from the model that carries it."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pytreerae import _core
from pytreerae.errors import InputError
from pytreerae.formats.downloads import located
from pytreerae.formats.model_file import ModelFile, read_model_file, refusing_damage
from pytreerae.formats.source import PathLike, unreadable
from pytreerae.models.parser.model import KIND, Pipeline
from pytreerae.models.parser.parser import NativeParser
from pytreerae.models.parsing import ParserModel, split_text
from pytreerae.models.udpipe.parser import MAGIC, UDPipeParser
from pytreerae.progress import progress_bar
from pytreerae.text.corpus import Columns
from pytreerae.text.sentences import Sentences, blank_if_too_long


@dataclass(frozen=True)
class TextParser:
    """Threads may share one."""

    model: ParserModel
    file: ModelFile | None = None  # of a native parser

    @staticmethod
    def open(path: PathLike, jobs: int | None = None, cache: bool = True) -> TextParser:
        """Opens a UDPipe model, a native parser, or the one that a model carries."""
        place = located(path)
        try:
            with place.open("rb") as stream:
                start = stream.read(len(MAGIC))
        except OSError as error:
            raise unreadable(path, error) from None
        if start == MAGIC:
            return TextParser(UDPipeParser(str(place.absolute()), jobs, cache))
        if start[8:9] != b"{":  # where the header of a safetensors file opens
            cause = "not a UDPipe 1 model (a .udpipe file), nor a native parser (.safetensors)"
            raise InputError(path, None, cause)
        file = read_model_file(place)
        with refusing_damage(path):
            parser_file = file if file.kind == KIND else file.part(KIND)
            if parser_file is None:
                raise InputError(path, None, "this model is no parser, and carries none")
            return TextParser.from_file(parser_file, jobs)

    @staticmethod
    def from_file(file: ModelFile, jobs: int | None = None) -> TextParser:
        """A native parser."""
        return TextParser(NativeParser(Pipeline.from_file(file), jobs), file)

    @staticmethod
    def carried_by(model_file: ModelFile) -> TextParser | None:
        """The native parser inside a model, if it has one."""
        parser_file = model_file.part(KIND)
        return None if parser_file is None else TextParser.from_file(parser_file)

    def with_jobs(self, jobs: int | None) -> TextParser:
        """The same, on that many threads. UDPipe keeps the processes that it was opened with."""
        if jobs and isinstance(self.model, NativeParser):
            return dataclasses.replace(self, model=dataclasses.replace(self.model, jobs=jobs))
        return self

    def parse(self, lines: Iterable[str], progress: bool = False) -> Columns:
        """A tree for each line."""
        (trees,) = self.scan("<lines>", lines, progress=progress)
        return trees

    def parse_on_current_threads(self, lines: list[str]) -> Columns:
        """`parse`, for work inside a call that has set the threads."""
        return self.with_jobs(_core.thread_count()).parse(lines)

    def split(self, lines: Iterable[str]) -> Iterator[str]:
        """The sentences of running text."""
        return split_text(self.model, lines)

    def scan(
        self,
        source: PathLike,
        lines: Iterable[str],
        *,
        skip_invalid: bool = False,
        progress: bool = False,
        part_size: int | None = None,
    ) -> Iterator[Columns]:
        """A tree for each line, in parts, as `ParserModel.scan` gives them."""
        with progress_bar("parsing", "lines", None, progress and part_size != 1) as bar:
            for trees in self.model.scan(source, iter(lines), skip_invalid, part_size, bar.update):
                if self.file:
                    self.file.check_unchanged()
                yield trees

    def scan_sentences(
        self,
        source: PathLike,
        lines: Iterable[str],
        *,
        skip_invalid: bool = False,
        progress: bool = False,
        part_size: int | None = None,
    ) -> Iterator[Sentences]:
        """`scan` for an encoder, which also gets the texts, and reads a long line in passages."""
        waiting = collections.deque[str]()  # the lines whose trees have not come yet

        def short_lines() -> Iterator[str]:
            for line in lines:
                waiting.append(line)
                yield blank_if_too_long(line)

        parts = self.scan(
            source, short_lines(), skip_invalid=skip_invalid, progress=progress, part_size=part_size
        )
        for trees in parts:
            texts = [waiting.popleft() for _ in range(len(trees.lengths))]
            yield Sentences(texts=texts, trees=trees, parse=self.parse_on_current_threads)


def carrying(model_file: ModelFile, parser: TextParser | None) -> ModelFile:
    """The model's file, with the parser put in it if that is a native one."""
    if parser and parser.file:
        parser.file.check_unchanged()
        model_file.put_part(KIND, parser.file)
    return model_file
