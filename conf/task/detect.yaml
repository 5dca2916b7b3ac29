# From posed RGB-D frames to a scored object table.
defaults:
  - /schema/task/detect@_here_
  - _self_

frames: ???  # a folder of colour images, depth images and poses
output: ???  # the table, a new .json file
model: facebook/detr-resnet-50  # a Hugging Face detector's name or folder; needs the vision extra
detections: null  # your own 2D boxes, in place of the model
classes: []  # with detections: other labels that your detector can name, but did not find
min_score: 0.8  # of a 2D detection
up: null  # in the poses' frame, such as z, -y or [0,-0.9,-0.4]; else from gravity-direction.txt
