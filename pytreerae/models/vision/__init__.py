"""Vectors of pictures, from a pretrained model of transformers. It needs the extra `images`."""
