# @package _global_
# Each stopping rule, on the same trajectories.
report: false

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      rule: conformal_sets,scene_risk,question_risk,selective_risk
      seed: 17,29,43,71,101
