# A file of your model's answers with the true ones, split by scene.
defaults:
  - /schema/data/scores@_here_
  - _self_

path: ???  # JSONL or CSV
split_seed: ${seed}
