"""The binary recursive autoencoder, and its compositions."""
