# The global expert alone.
defaults:
  - /schema/fusion@_here_
  - _self_

name: global
