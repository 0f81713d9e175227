"""Sentences to vectors and back, fast, on CPUs.

The names in `__init__.pyi` are the public interface; every submodule is private. Each is imported
on first use, so that `--help` and parser processes start without NumPy.
"""

import lazy_loader

from pytreerae.formats.migrations import pickles as _pickles  # noqa: F401

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("__version__")
