"""The roles of an episode, and the protocol that a backend implements for them."""
