# Tables and figures for the runs under a folder, or a comparison of a list of runs.
defaults:
  - /schema/task/summarize@_here_
  - _self_

path: ???  # DIR, or [RUN_A,RUN_B], of which the first is the reference
output: null  # null writes into DIR or, for a list, into hydra.run.dir
