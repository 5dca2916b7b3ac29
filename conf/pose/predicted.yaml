# A localiser's poses, by question id.
defaults:
  - /schema/pose/predicted@_here_
  - _self_

path: ???
