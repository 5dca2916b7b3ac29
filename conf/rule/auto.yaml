# The rule of a run named by reuse= or calibration=. Without one, question_risk on real data, and
# the paper's conformal_sets on generated rooms and in the study.
defaults:
  - /schema/rule@_here_
  - _self_

name: auto
