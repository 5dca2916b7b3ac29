"""Coordinate frames, scenes, and the rendering of views and maps."""
