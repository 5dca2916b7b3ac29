# Tables and figures for all the runs under a folder.
defaults:
  - /schema/task/summarize@_here_
  - _self_

path: ???
output: null  # null writes into `path`
