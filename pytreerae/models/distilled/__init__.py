"""A small tree encoder on subwords, which a pretrained sentence encoder teaches."""
