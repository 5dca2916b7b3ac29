# @package _global_
# How many more looks an episode may take.
report: false

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      acquisition: two,none,one,four
      seed: 17,29,43,71,101
