"""What the search learns from a corpus and from pairs."""
