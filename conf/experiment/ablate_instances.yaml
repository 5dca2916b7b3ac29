# @package _global_
# Annotated objects against degraded ones.
report: false

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      instances: oracle,degraded
      seed: 17,29,43,71,101
