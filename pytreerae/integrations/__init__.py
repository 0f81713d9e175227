"""Adapters, each in a module that is named for the library that it fits and needs."""
