"""Installs the finder that keeps old pickles loading."""

import importlib

importlib.import_module("pytreerae.formats.migrations.pickles")
