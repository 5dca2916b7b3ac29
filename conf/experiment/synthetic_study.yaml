# @package _global_
# The paper's five-seed simulation, beside its published figures.
defaults:
  - override /data: synthetic

report: false

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 17,29,43,71,101
