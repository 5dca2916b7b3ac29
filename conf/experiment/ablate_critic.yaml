# @package _global_
# With and without the critic.
report: false

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      critic: checked,none
      seed: 17,29,43,71,101
