# Four more looks.
defaults:
  - /schema/acquisition@_here_
  - _self_

name: four
budget: 4
