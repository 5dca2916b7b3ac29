# The egocentric expert alone.
defaults:
  - /schema/fusion@_here_
  - _self_

name: egocentric
