"""Labels for sentences, for pairs of them, and for the turns of a conversation."""
