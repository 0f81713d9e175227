"""Sound and spoilt calls of the native core, for tests/core/test_border.py."""
