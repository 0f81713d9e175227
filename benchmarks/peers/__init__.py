"""The same models in other frameworks, each written to be as fast as that framework allows."""
