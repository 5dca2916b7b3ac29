# One more look.
defaults:
  - /schema/acquisition@_here_
  - _self_

name: one
budget: 1
