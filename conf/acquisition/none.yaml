# The forward view and the whole room only.
defaults:
  - /schema/acquisition@_here_
  - _self_

name: none
budget: 0
