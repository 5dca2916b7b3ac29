"""The manager, the experts and the critic, played by models."""
