"""Whole jobs on typed arguments: a run, a reuse, one question."""
