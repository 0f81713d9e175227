"""Work from files to files, which the commands share.

`__init__.pyi` lists what the commands call. Each name is imported on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
