# No episodes: only the experts in outside=[...] answer.
defaults:
  - /schema/backend/none@_here_
