# @package _global_
# The rule's level, on the same trajectories.
report: false

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      rule.alpha: 0.1,0.05,0.2,0.3
      seed: 17,29,43,71,101
