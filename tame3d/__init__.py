"""Situated question answering in 3D rooms that knows when not to answer."""

__version__ = "0.1.0"
