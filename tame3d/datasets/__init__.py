"""Sources of scenes and questions, and the regimes that degrade them."""
