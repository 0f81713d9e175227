"""Plain twins of the native code: the oracle for tests and the baseline for benchmarks."""
