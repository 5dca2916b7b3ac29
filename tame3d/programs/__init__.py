"""Typed geometric programs: the graph, its checker and its interpreter."""
