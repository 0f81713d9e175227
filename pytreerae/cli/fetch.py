import sys

import click

import pytreerae as rae
from pytreerae.cli import base, printing
from pytreerae.formats.downloads import DOWNLOADS, names_for
from pytreerae.progress import say


@base.command("fetch", example="udpipe-english glove-100 ewt")
@click.argument("wanted", metavar="[NAME]...", nargs=-1)
def command(wanted: tuple[str, ...]) -> None:
    """Download a parser, word vectors or a corpus.

    Its name then works as a path. With no NAME, list them with their licences.
    """
    if not wanted:
        _list_downloads()
    groups = {group: names_for(group) for group in wanted}  # a wrong name is refused at once
    places = {}  # printed last, so that a closed output cuts no download short
    for group, names in groups.items():
        say(f"The licence of {group}: {DOWNLOADS[names[0]].licence}.")
        for name in names:
            places[name] = rae.fetch(name, progress=sys.stderr.isatty())
    printing.print_lines(printing.columns(row) for row in places.items())


def _list_downloads() -> None:
    entries = {entry.group: entry for entry in DOWNLOADS.values()}
    for group, entry in entries.items():
        lines = [group, f"    {entry.summary}", f"    licence: {entry.licence}"]
        names = names_for(group)
        if len(names) > 1:
            lines.append(f"    files: {' '.join(names)}")
        printing.print_lines(lines)
