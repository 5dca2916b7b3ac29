# The true pose with seeded noise.
defaults:
  - /schema/pose/noisy@_here_
