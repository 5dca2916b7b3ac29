# What generated rooms are furnished with. A count is [fewest, most].

colors:
  black: [28, 28, 30]
  grey: [128, 128, 130]
  white: [238, 238, 235]
  brown: [125, 82, 48]
  beige: [215, 195, 155]
  red: [195, 45, 42]
  orange: [232, 135, 38]
  yellow: [232, 208, 60]
  green: [58, 145, 72]
  blue: [52, 92, 195]
  purple: [128, 68, 162]

# size: width, depth and height in metres. A thing stands against a wall unless it has a place.
# What goes with it: carries (on top), beside, before (in front), around, above (on the wall).
things:
  door: {size: [0.9, 0.04, 2.0], colors: [brown, white, grey], place: hung, clearance: 0.9}
  window: {size: [1.2, 0.04, 1.1], colors: [white], place: hung, bottom: 1.0, clearance: 0.7}
  picture: {size: [0.7, 0.03, 0.5], colors: &bright [red, orange, yellow, green, blue, purple], place: hung, bottom: 1.4}
  clock: {size: [0.3, 0.04, 0.3], colors: [white, black, red], place: hung, bottom: 1.9}
  mirror: {size: [0.6, 0.03, 0.7], colors: [grey], place: hung, bottom: 1.25}
  whiteboard: {size: [1.8, 0.04, 1.1], colors: [white], place: hung, bottom: 0.95, clearance: 0.8}
  towel: {size: [0.4, 0.05, 0.7], colors: *bright, place: hung, bottom: 0.8, clearance: 0.3}

  bed:
    size: [1.5, 2.0, 0.55]
    colors: [white, blue, beige, grey]
    carries: {pillow: [1, 3]}
    beside: {nightstand: [1, 2]}
    above: {picture: [0, 1]}
  nightstand: {size: [0.45, 0.4, 0.55], colors: &wood [brown, white, black, beige], carries: {lamp: [0, 1]}}
  wardrobe: {size: [1.2, 0.6, 2.0], colors: *wood}
  dresser: {size: [1.1, 0.5, 0.85], colors: *wood, carries: {vase: [0, 1], box: [0, 1]}, above: {mirror: [0, 1]}}
  desk:
    size: [1.4, 0.7, 0.75]
    colors: *wood
    carries: {monitor: [0, 2], laptop: [0, 1], cup: [0, 1], book: [0, 2]}
    before: {chair: [1, 1]}
    beside: {trash can: [0, 1]}
  couch:
    size: [2.0, 0.9, 0.6]
    colors: [grey, blue, green, red, brown, beige]
    carries: {pillow: [0, 3]}
    before: {coffee table: [1, 1]}
    beside: {plant: [0, 1]}
    above: {picture: [0, 1]}
  coffee table: {size: [1.0, 0.55, 0.42], colors: *wood, distance: 0.4, carries: {book: [0, 2], bowl: [0, 1]}}
  tv stand: {size: [1.5, 0.45, 0.5], colors: *wood, carries: {tv: [1, 1]}}
  armchair: {size: [0.8, 0.8, 0.85], colors: [red, green, yellow, grey, brown]}
  bookshelf: {size: [0.9, 0.32, 1.85], colors: *wood}
  cabinet: {size: [0.9, 0.45, 0.95], colors: *wood, carries: {printer: [0, 1], vase: [0, 1]}, above: {clock: [0, 1]}}
  table:
    size: [1.5, 0.85, 0.75]
    colors: *wood
    place: open
    carries: {cup: [0, 3], bowl: [0, 1], bottle: [0, 2]}
    around: {chair: [2, 6]}
  chair: {size: [0.45, 0.45, 0.88], colors: [black, brown, red, blue, green, white]}
  counter:
    size: [2.0, 0.6, 0.9]
    colors: [white, grey, beige]
    carries: {microwave: [0, 1], toaster: [0, 1], kettle: [0, 1], bottle: [0, 2]}
    beside: {stove: [1, 1], sink: [1, 1]}
  stove: {size: [0.6, 0.6, 0.9], colors: [black, white, grey], carries: {pot: [0, 1]}}
  refrigerator: {size: [0.75, 0.7, 1.8], colors: [white, grey, red]}
  sink: {size: [0.65, 0.55, 0.88], colors: [white, grey]}
  vanity: {size: [0.9, 0.5, 0.85], colors: *wood, carries: {bottle: [0, 2], cup: [0, 1]}, above: {mirror: [1, 1]}}
  toilet: {size: [0.42, 0.68, 0.75], colors: [white], beside: {trash can: [0, 1]}}
  bathtub: {size: [1.65, 0.75, 0.55], colors: [white, beige]}
  washing machine: {size: [0.6, 0.6, 0.85], colors: [white, grey], carries: {basket: [0, 1]}}
  trash can: {size: [0.3, 0.3, 0.45], colors: [black, grey, blue, green]}
  plant: {size: [0.4, 0.4, 1.05], colors: [green]}
  backpack: {size: [0.35, 0.25, 0.45], colors: *bright}
  suitcase: {size: [0.5, 0.28, 0.7], colors: [black, red, blue]}

  pillow: {size: [0.42, 0.32, 0.16], colors: *bright, at_back: true}
  monitor: {size: [0.52, 0.12, 0.42], colors: [black, grey], at_back: true}
  tv: {size: [1.1, 0.1, 0.65], colors: [black], at_back: true}
  microwave: {size: [0.5, 0.36, 0.3], colors: [white, black, grey], at_back: true}
  lamp: {size: [0.22, 0.22, 0.45], colors: [white, yellow, green, orange]}
  laptop: {size: [0.34, 0.24, 0.2], colors: [grey, black]}
  printer: {size: [0.45, 0.35, 0.25], colors: [white, black, grey]}
  toaster: {size: [0.28, 0.18, 0.2], colors: [grey, red, white]}
  kettle: {size: [0.2, 0.2, 0.25], colors: [black, red, white]}
  pot: {size: [0.26, 0.26, 0.18], colors: [grey, red, orange]}
  basket: {size: [0.42, 0.32, 0.25], colors: [brown, blue, white]}
  box: {size: [0.32, 0.25, 0.2], colors: [brown, white, blue]}
  vase: {size: [0.16, 0.16, 0.35], colors: *bright}
  bowl: {size: [0.24, 0.24, 0.1], colors: *bright}
  book: {size: [0.18, 0.25, 0.06], colors: *bright}
  bottle: {size: [0.09, 0.09, 0.28], colors: [green, blue, white]}
  cup: {size: [0.1, 0.1, 0.12], colors: *bright}

# side_m: the shortest and longest that a wall may be. Things are placed in this order.
rooms:
  bedroom:
    side_m: [4.0, 5.5]
    holds: {door: [1, 1], window: [1, 2], bed: [1, 1], wardrobe: [1, 1], desk: [0, 1], dresser: [0, 1],
            plant: [0, 1], suitcase: [0, 1], backpack: [0, 1], picture: [0, 2]}
  kitchen:
    side_m: [4.6, 6.0]
    holds: {door: [1, 1], counter: [1, 1], window: [1, 2], refrigerator: [1, 1], table: [1, 1],
            cabinet: [0, 1], trash can: [1, 2], plant: [0, 1], picture: [0, 1]}
  living room:
    side_m: [4.2, 5.6]
    holds: {door: [1, 2], couch: [1, 1], tv stand: [1, 1], window: [1, 3], armchair: [1, 2],
            bookshelf: [0, 2], cabinet: [0, 1], plant: [0, 2], picture: [0, 2]}
  office:
    side_m: [3.8, 5.2]
    holds: {door: [1, 1], whiteboard: [0, 1], window: [1, 3], desk: [2, 3], bookshelf: [1, 2],
            cabinet: [1, 1], backpack: [0, 2], plant: [0, 1]}
  meeting room:
    side_m: [4.6, 6.2]
    holds: {door: [1, 2], whiteboard: [1, 1], window: [1, 3], table: [1, 2], tv stand: [0, 1],
            cabinet: [0, 1], trash can: [1, 1], plant: [0, 2], picture: [0, 2]}
  bathroom:
    side_m: [3.0, 3.9]
    holds: {door: [1, 1], bathtub: [1, 1], vanity: [1, 1], toilet: [1, 1], window: [0, 1],
            washing machine: [0, 1], towel: [1, 3]}
