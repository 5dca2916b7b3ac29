# The manager and the global expert have every object before the first look.
defaults:
  - /schema/map@_here_
  - _self_

name: known
