# A finished run's episodes again, from its recorded responses.
defaults:
  - /schema/backend/replay@_here_
  - _self_

source: ???
