"""The SQA3D benchmark: its files, and the object tables prepared for it."""
