# A confidence gate: P(any wrong answer in a new scene) <= alpha.
defaults:
  - /schema/rule@_here_
  - _self_

name: scene_risk
alpha: 0.1
