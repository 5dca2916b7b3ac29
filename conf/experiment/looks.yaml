# @package _global_
# Adaptive stopping against fixed budgets of 0 to 4 looks, in a room that is not known in advance.
# One run serves every point of the summary's figure `looks`.
defaults:
  - override /map: explored
  - override /acquisition: four
  - override /rule: question_risk

acquisition:
  give_up: true
report: false

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 17
