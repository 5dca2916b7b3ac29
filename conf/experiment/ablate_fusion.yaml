# @package _global_
# Each way to fuse the experts, on the same trajectories.
report: false

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      fusion: aligned,unscaled,egocentric,global,log_pool
      seed: 17,29,43,71,101
