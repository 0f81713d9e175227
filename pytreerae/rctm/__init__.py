"""Language and translation models, their baselines, and n-best rescoring."""
