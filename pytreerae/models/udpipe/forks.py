"""Keeping a fork out of the moments that a child could not survive."""

import os
import threading

# Held while the cache is open, whose locks the child would think taken for ever, and while a
# process starts, which would wait for the child to close a pipe.
no_fork = threading.RLock()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=no_fork.acquire, after_in_parent=no_fork.release, after_in_child=no_fork.release
    )
