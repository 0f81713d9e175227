"""The dependency-tree recursive autoencoder."""
