"""The rules and lists that only a search with pretrained judges uses."""
