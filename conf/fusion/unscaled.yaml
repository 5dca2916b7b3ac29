# The mean of the experts' raw scores.
defaults:
  - /schema/fusion@_here_
  - _self_

name: unscaled
