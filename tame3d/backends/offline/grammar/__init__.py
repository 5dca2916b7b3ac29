"""The offline manager: from an English question to a program."""

from tame3d.backends.offline.grammar.parsing import read

__all__ = ["read"]
