# Generated, furnished rooms with questions in plain English.
defaults:
  - /schema/data/rooms@_here_
  - _self_

split_seed: ${seed}
