# Check a model server in a few requests, and estimate what the run would cost.
defaults:
  - /schema/task/probe@_here_
