# A confidence gate: the expected share of a new scene's questions answered wrongly <= alpha.
defaults:
  - /schema/rule@_here_
  - _self_

name: question_risk
alpha: 0.1
