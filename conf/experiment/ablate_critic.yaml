# @package _global_
# With and without the critic. It measures nothing offline, where a claim repeats its evidence.
report: false

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      critic: checked,none
      seed: 17,29,43,71,101
