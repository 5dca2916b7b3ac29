# Fit, and write a checkpoint for backend.checkpoint=DIR into hydra.run.dir.
defaults:
  - /schema/task/train@_here_
