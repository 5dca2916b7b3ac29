"""Reads folders of posed RGB-D frames, and checks their conventions."""
