"""The public classes. Each checks its arguments, and calls one task.

`__init__.pyi` lists what the commands call besides. Each name is imported on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
