"""Raw text to dependency trees, through UDPipe."""
