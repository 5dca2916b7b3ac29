"""Where the poses and objects that an episode sees come from."""
