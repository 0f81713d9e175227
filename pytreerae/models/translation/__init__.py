"""Language and translation models, and their baselines."""
