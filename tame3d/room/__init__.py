"""Asking one question at a time about one room."""
