# Fit, roll out, calibrate, decide and evaluate.
defaults:
  - /schema/task/run@_here_
