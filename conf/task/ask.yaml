# One question or, with none, an interactive prompt. calibration=RUN_DIR certifies the answers.
defaults:
  - /schema/task/ask@_here_
  - _self_

scene: ???  # an object table, a labelled point cloud or a ScanNet scan's folder
frames: null  # a folder of posed RGB-D frames of the scene, so that looks return photographs
question: null
situation: ""
options: []  # if given, the answer is one of them
x: null  # metres, in the scene's frame
y: null
heading_deg: null  # counter-clockwise from +x
storey: null  # by default an observer is on the lowest
floor_plan: false  # draw a gridded plan for choosing a pose
details: false  # also print each expert's program and scores
