import sys

import click

import pytreerae as rae
from pytreerae import api
from pytreerae.cli import base, printing
from pytreerae.progress import say


@base.command("fetch", example="udpipe-english glove-100 ewt")
@click.argument("wanted", metavar="[NAME]...", nargs=-1)
def command(wanted: tuple[str, ...]) -> None:
    """Download a parser, word vectors or a corpus.

    Its name then works as a path. With no NAME, list them with their licences.
    """
    from pytreerae.formats.downloads import DOWNLOADS

    if not wanted:
        for group, entry in {entry.group: entry for entry in DOWNLOADS.values()}.items():
            files = [f"files: {' '.join(names)}"] if len(names := api.names_for(group)) > 1 else []
            lines = [entry.summary, f"licence: {entry.licence}", *files]
            printing.print_lines([group, *(f"    {line}" for line in lines)])
    places = {}  # printed last, so that a closed output cuts no download short
    for group, names in [(group, api.names_for(group)) for group in wanted]:
        say(f"The licence of {group}: {DOWNLOADS[names[0]].licence}.")
        for name in names:
            places[name] = rae.fetch(name, progress=sys.stderr.isatty())
    printing.print_lines(printing.columns(row) for row in places.items())
