# Annotated objects.
defaults:
  - /schema/instances/oracle@_here_
