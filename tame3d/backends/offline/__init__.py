"""A grammar as manager; programs under perceptual noise, and a small fitted model, as experts."""
