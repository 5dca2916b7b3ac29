# @package _global_
# The true pose against a noisy one.
report: false

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      pose: oracle,noisy
      seed: 17,29,43,71,101
