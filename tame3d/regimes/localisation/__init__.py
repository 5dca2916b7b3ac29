"""Finds the observer from the words of a situation and the boxes of a room."""

VERSION = 2  # raise it when the same checkpoint would give other poses
