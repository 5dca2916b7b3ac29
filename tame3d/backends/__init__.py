"""What plays the roles: rules and a small fitted model, or a model server."""
