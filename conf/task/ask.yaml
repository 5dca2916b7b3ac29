# One question. With calibration=RUN_DIR the answer is certified, or withheld.
defaults:
  - /schema/task/ask@_here_
  - _self_

scene: ???  # an object table, a labelled point cloud or a ScanNet scan's folder
question: null
situation: ""
options: []  # if given, the answer is one of them
x: null  # metres, in the scene's frame
y: null
heading_deg: null  # counter-clockwise from +x
floor_plan: false  # draw a gridded plan for choosing a pose
