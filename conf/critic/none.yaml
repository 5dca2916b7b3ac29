# Every claim is scored unchecked.
defaults:
  - /schema/critic@_here_
  - _self_

name: none
