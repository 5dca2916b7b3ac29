"""Hydra's side: config in, files out."""
