# Annotated objects, some dropped, moved or mislabelled.
defaults:
  - /schema/instances/degraded@_here_
