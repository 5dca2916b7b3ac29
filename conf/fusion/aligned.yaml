# The mean of the experts' scores after their temperatures.
defaults:
  - /schema/fusion@_here_
  - _self_

name: aligned
