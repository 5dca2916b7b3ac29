# Every role knows only the objects that the looks so far have shown.
defaults:
  - /schema/map@_here_
  - _self_

name: explored
