"""Frames, scenes, and what a camera sees of them."""
