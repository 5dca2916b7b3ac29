"""From posed RGB-D frames to a table of objects."""
