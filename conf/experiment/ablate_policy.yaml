# @package _global_
# Looking where the evidence is missing, against a fixed sweep of headings.
report: false

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      acquisition.policy: targeted,sweep
      seed: 17,29,43,71,101
