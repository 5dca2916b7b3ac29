"""The operations that work on footprints: places, clearances, fitting and paths."""
