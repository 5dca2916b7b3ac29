# The fusion of a run named by reuse= or calibration=. Without one, log_pool on real data or with an
# outside expert, and the paper's aligned on generated rooms and in the study.
defaults:
  - /schema/fusion@_here_
  - _self_

name: auto
