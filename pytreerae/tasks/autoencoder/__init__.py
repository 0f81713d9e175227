"""The default and paper presets: the tree autoencoder, its paraphraser and its responder."""
