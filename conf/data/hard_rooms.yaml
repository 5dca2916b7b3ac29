# Generated rooms and flats with harder questions, and enough of them to fit the experts.
defaults:
  - /schema/data/rooms@_here_
  - _self_

split_seed: ${seed}
hard: true
development: 80
calibration: 50
test: 30
questions_per_room: 16
