# A confidence gate: with probability 1 - delta, a scene's expected share of wrong answers
# among those given <= epsilon.
defaults:
  - /schema/rule@_here_
  - _self_

name: selective_risk
epsilon: 0.3
delta: 0.1
