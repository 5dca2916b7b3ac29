# The true pose.
defaults:
  - /schema/pose/oracle@_here_
