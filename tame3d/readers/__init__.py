"""Readers of users' files: tables, prediction files and scenes."""
