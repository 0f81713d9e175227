from .embedder import Embedder as Embedder
from .embedder import precisely as precisely
from .installation import describe_installation as describe_installation
from .loading import load_as as load_as
from .loading import load_encoder as load_encoder
