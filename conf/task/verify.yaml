# Check a finished run or sweep without generating anything.
defaults:
  - /schema/task/verify@_here_
  - _self_

path: ???
runs: null  # where the runs are, for a summary that is kept apart from them
