# Two more looks.
defaults:
  - /schema/acquisition@_here_
  - _self_

name: two
budget: 2
