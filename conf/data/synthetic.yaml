# The five-seed study's simulation: centroids and geometric estimators.
defaults:
  - /schema/data/synthetic@_here_
  - _self_

split_seed: ${seed}
