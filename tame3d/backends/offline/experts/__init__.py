"""The offline experts: programs under perceptual noise, features, and a fitted scorer."""
