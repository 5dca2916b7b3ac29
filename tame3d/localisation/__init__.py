"""Finds the observer from the words of a situation and the boxes of a room."""
