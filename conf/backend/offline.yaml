# A grammar as manager, and programs under perceptual noise as experts.
defaults:
  - /schema/backend/offline@_here_
  - _self_

samples: 256
smoothing: 0.25
