# Play episodes, calibrate, decide and score.
defaults:
  - /schema/task/run@_here_
