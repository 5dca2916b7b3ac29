# Each claim is checked against its evidence, with a bounded repair.
defaults:
  - /schema/critic@_here_
  - _self_

name: checked
