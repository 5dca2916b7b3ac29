# A weighted sample of poses, found from the situation, the question and the boxes.
defaults:
  - /schema/pose/text@_here_
