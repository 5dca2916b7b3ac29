# @package _global_
# One config under the paper's five seeds.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 17,29,43,71,101
