"""The sheets of Excel's and LibreOffice's workbooks, read by python-calamine."""

from __future__ import annotations

import contextlib
import datetime
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pytreerae.errors import InputError, warn
from pytreerae.formats import delimited
from pytreerae.formats.archives import check_expansion
from pytreerae.formats.columns import places_of
from pytreerae.formats.source import PathLike

WORKBOOK_SUFFIXES = {".xls", ".xlsx", ".xlsm", ".xlsb", ".ods"}
_NEEDS_CALAMINE = "a workbook needs python-calamine; install the extra, pytreerae[excel]"
_SHOWN_DIGITS = 15  # as in Excel; more would show the rounding of binary fractions


class Sheet(NamedTuple):
    """A sheet's name, its header, and the rows under that, numbered as the spreadsheet does."""

    name: str
    header: delimited.Header
    rows: delimited.Rows


class Workbook:
    """A workbook, whose cells read as text.

    Args:
        path: What messages call it.
        file: Where it is.
        sheet_name: The sheet that the user chose, if any.
    """

    def __init__(self, path: PathLike, file: Path, sheet_name: str | None) -> None:
        self._path = path
        self.file = file
        self._sheet_name = sheet_name

    def sheet_with(self, columns: Sequence[str]) -> Sheet:
        """The chosen sheet, or the first visible one with these columns, or the first with cells.

        A warning names any other sheet that has the columns too.

        Raises:
            InputError: It is damaged or empty, there is no such sheet, or the extra is absent.
        """
        first = None
        fitting = None
        others = []
        for sheet in self._sheets(columns):
            first = first or sheet
            if not all(places_of(column, sheet.header.names) for column in columns):
                continue
            if fitting:
                others.append(repr(sheet.name))
            else:
                fitting = sheet
        if first is None:
            raise delimited.empty_table(self._path, columns)
        if fitting and others:
            cause = f"only the sheet {fitting.name!r} was read, and not {', '.join(others)}"
            warn(str(InputError(self._path, None, f"{cause}; name one as {self.file.name}/SHEET")))
        return fitting or first

    def _sheets(self, columns: Sequence[str]) -> Iterator[Sheet]:
        """Those that may be meant, and have cells."""
        with self._opened() as book:
            for name in self._names_in(book):
                with warnings.catch_warnings():  # of an option that older versions lack
                    warnings.filterwarnings("ignore", ".*load_merged_cells", DeprecationWarning)
                    cells = book.get_sheet_by_name(name)
                if cells.start is None:
                    continue
                start = cells.to_python(nrows=delimited.HEADER_REACH)
                readings = [
                    delimited.Header(number, ",", list(map(_text_of, values)))
                    for number, values in enumerate(start, cells.start[0] + 1)
                ]
                header = delimited.best_header(readings, columns)
                yield Sheet(name, header, self._rows_under(header, cells))

    def _names_in(self, book: Any) -> list[str]:
        from python_calamine import SheetTypeEnum, SheetVisibleEnum

        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if self._sheet_name is None:
            return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        names = [sheet.name for sheet in sheets]
        chosen = [name for name in names if name.casefold() == self._sheet_name.casefold()]
        if not chosen:
            cause = f"there is no such sheet; the sheets are {', '.join(map(repr, names))}"
            raise InputError(self._path, None, cause)
        return chosen

    def _rows_under(self, header: delimited.Header, cells: Any) -> delimited.Rows:
        # These start at the sheet's first row, but at the first column that has a cell.
        with self._naming_damage():
            for number, values in enumerate(cells.iter_rows(), 1):
                if number > header.line:
                    yield number, list(map(_text_of, values[-len(header.names) :]))

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            from python_calamine import CalamineWorkbook
        except ImportError:
            raise InputError(self._path, None, _NEEDS_CALAMINE) from None
        with self._naming_damage():
            if zipfile.is_zipfile(self.file):
                with zipfile.ZipFile(self.file) as archive:
                    size = sum(entry.file_size for entry in archive.infolist())
                check_expansion(self._path, size, self.file.stat().st_size)
            # Given a name, calamine would go by its suffix.
            with self.file.open("rb") as stream:
                book = CalamineWorkbook.from_filelike(stream)
            yield book

    @contextlib.contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except (InputError, Warning, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
            raise
        except BaseException as error:  # a panic in Rust is no `Exception`
            cause = f"the workbook is damaged, locked or too large ({error})"
            raise InputError(self._path, None, cause) from None


def _text_of(value: object) -> str:
    """A cell as a spreadsheet would save it in CSV, but for dates, which follow ISO 8601."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.{_SHOWN_DIGITS}g}" if value % 1 or abs(value) > 2**53 else str(int(value))
    if isinstance(value, datetime.datetime):
        return value.isoformat(sep=" ")
    return str(value)
