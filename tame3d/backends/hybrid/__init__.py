"""The offline experts, joined by a model that answers on its own."""
