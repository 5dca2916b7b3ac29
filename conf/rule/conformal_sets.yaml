# The paper's rule: P(any wrong answer in a new scene) <= alpha.
defaults:
  - /schema/rule@_here_
  - _self_

name: conformal_sets
alpha: 0.1
