"""A PostgreSQL server with pgvector for one test run. It listens only on a socket of its own."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

# PostgreSQL refuses to run as root.
_OWNER = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


def _find_programs():
    """Where `make test` puts them, where Debian does, or on the path."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [Path(sys.prefix, "postgres/bin"), *debian, *os.get_exec_path()]
    found = shutil.which("pg_ctl", path=os.pathsep.join(map(str, folders)))
    if found is None or sys.platform == "win32":
        pytest.skip("PostgreSQL is absent; conda-forge has postgresql and pgvector")
    return Path(found).resolve().parent


@contextlib.contextmanager
def running_server():
    """Gives a connection string, or skips the test if there can be no such server."""
    psycopg = pytest.importorskip("psycopg")
    programs = _find_programs()
    # Not in pytest's folder, which only its owner can enter, and may be too deep for a socket.
    with tempfile.TemporaryDirectory() as folder:

        def pg_ctl(*arguments):
            command = [programs / "pg_ctl", "--pgdata", f"{folder}/data", "--silent", *arguments]
            subprocess.run(command, user=_OWNER, cwd=folder, check=True)

        if _OWNER:
            shutil.chown(folder, _OWNER)
        try:
            pg_ctl("initdb", "-o", "--username tester --auth trust -E UTF8 --no-locale -N")
        except PermissionError:
            pytest.skip(f"PostgreSQL cannot run as root, and {_OWNER} cannot reach {programs}")
        settings = f"-c listen_addresses= -c unix_socket_directories={folder} -c fsync=off"
        pg_ctl("start", "--log", f"{folder}/log", "-o", f"{settings} -c port=5432")
        try:
            address = f"host={folder} port=5432 user=tester dbname=postgres"
            with psycopg.connect(address) as database:
                query = "SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"
                if not database.execute(query).fetchone():
                    pytest.skip("PostgreSQL lacks the extension pgvector")
            yield address
        finally:
            pg_ctl("stop", "--mode", "immediate")
