# How the words of a program meet the labels of an object table. Everything is in the singular.

# Left out when a program detects everything.
structure: [wall, floor, ceiling, doorframe, closet wall, shower wall, closet doorframe, shower floor]

irregular_plurals:
  {shelves: shelf, bookshelves: bookshelf, people: person, mice: mouse, knives: knife, feet: foot}

# Each line names one kind of thing. The first name stands for the others.
synonyms:
  - [couch, sofa, loveseat, settee]
  - [trash can, trashcan, trash bin, garbage can, garbage bin, wastebasket, waste bin, waste basket,
     dustbin, rubbish bin, trash, garbage, trashbin, litter bin]
  - [recycling bin, recycle bin, recycling can]
  - [refrigerator, fridge, refridgerator]
  - [mini refrigerator, minifridge]
  - [tv, television, telly]
  - [armchair, arm chair, sofa chair, recliner, recliner chair, lounge chair]
  - [bookshelf, bookcase, book shelf, book case]
  - [shelf, shelving]
  - [whiteboard, white board, dry erase board]
  - [blackboard, chalkboard, black board, chalk board]
  - [nightstand, night stand, bedside table, night table]
  - [end table, side table]
  - [picture, painting, photo, photograph, artwork, picture frame]
  - [copier, photocopier, copy machine]
  - [telephone, phone]
  - [clothe, clothing]
  - [stair, staircase, stairway]
  - [stair rail, handrail, banister, railing]
  - [rug, carpet]
  - [curtain, drape]
  - [wardrobe, wardrobe closet, armoire]
  - [washing machine, washer, laundry machine]
  - [clothe dryer, dryer, drying machine]
  - [dishwasher, dish washer]
  - [bathtub, tub, bath tub]
  - [counter, countertop, counter top]
  - [cabinet, cupboard]
  - [file cabinet, filing cabinet]
  - [laundry hamper, hamper, laundry basket]
  - [ottoman, footstool, footrest]
  - [pillow, cushion]
  - [backpack, back pack, rucksack, bookbag]
  - [suitcase, luggage]
  - [monitor, computer monitor, computer screen]
  - [computer tower, pc, desktop]
  - [plant, potted plant, houseplant]
  - [bathroom vanity, vanity]
  - [range hood, exhaust hood]
  - [beanbag chair, beanbag, bean bag, bean bag chair]
  - [dollhouse, doll house]
  - [coffee maker, coffee machine]
  - [microwave, microwave oven]
  - [doorframe, door frame, doorway]
  - [dresser, chest of drawer]
  - [bicycle, bike]

# Synonyms that a table may tell apart. Where it uses the very word, its synonyms are left out.
near_synonyms: [pillow, cushion, rug, carpet, cupboard, painting, photo]

# Each line names one kind of room, for the `section` of an object.
rooms:
  - [living room, livingroom, lounge, sitting room, family room]
  - [bedroom, bed room]
  - [bathroom, bath room]
  - [kitchen, kitchenette]
  - [dining room, dining area]
  - [hallway, hall, corridor]
  - [office, study]
  - [laundry room, utility room]
  - [classroom]
  - [garage]
  - [balcony]
  - [basement, cellar]
  - [attic]
  - [garden]

# Kinds that a general word takes in, beyond those whose label ends with it.
includes:
  chair: [armchair]
  shelf: [bookshelf]
  board: [whiteboard, blackboard]
  bin: [trash can]
  bag: [backpack]
  cup: [mug]
  light: [lamp]
  computer: [computer tower, laptop]
  screen: [monitor, tv]
  seat: [chair, armchair, couch, stool, bench, ottoman, seating]
  furniture: [table, desk, chair, armchair, couch, bed, cabinet, dresser, shelf, bookshelf,
              nightstand, ottoman, bench, wardrobe, tv stand, stool]
  appliance: [refrigerator, stove, oven, microwave, dishwasher, washing machine, clothe dryer,
              toaster, coffee maker, water heater]

# Kinds that play a part in the everyday conventions.
groups:
  # What any object table is trusted to list. A table that lacks another kind says nothing of it.
  always_listed: [furniture, appliance, seat, door, window, tv, sink, toilet, bathtub, counter, stair,
                  fireplace, piano, bicycle, treadmill, crib, kitchen island]
  lengthwise: [bed, table, bathtub, rug, mat, floor]  # their width is their shorter side
  crosswise: [coffee table, end table, console table, dressing table]  # exceptions to that
  legged: [table, desk, counter, island, bench]  # open underneath, though their box is not
  surfaces: [table, desk, counter, island, bathroom vanity, sink, bed, seat]  # as high as their top
  hung: [picture, poster, mirror, board, window, door, curtain, blind, radiator]
  passages: [door, doorframe, opening, archway]  # gaps in walls
  flat: [rug, mat, floor, ceiling]  # never in the way

# Kinds that people and detectors take for one another.
similar:
  - [table, desk, counter, kitchen island]
  - [end table, nightstand, coffee table]
  - [cabinet, dresser, nightstand, wardrobe, tv stand, bathroom vanity]
  - [closet, wardrobe, closet door]
  - [shelf, bookshelf, rack]
  - [bookshelf, book]
  - [couch, armchair, bench, seat, seating]
  - [chair, stool, seat, stack of chair]
  - [ottoman, stool, coffee table]
  - [trash can, recycling bin, bin, bucket]
  - [door, doorframe]
  - [window, curtain, blind, windowsill]
  - [whiteboard, blackboard, board, bulletin board, projector screen]
  - [tv, monitor, projector screen]
  - [monitor, computer, laptop, computer tower]
  - [copier, printer]
  - [stove, oven, range hood]
  - [sink, bathroom vanity, faucet]
  - [shower, bathtub, shower curtain, shower door, shower wall]
  - [bed, mattress, blanket]
  - [picture, poster, sign, decoration, calendar]
  - [backpack, bag, suitcase]
  - [lamp, light]
  - [washing machine, clothe dryer]
  - [clothe, jacket, towel]
  - [stair, stair rail]
  - [rug, mat]
  - [box, crate, container, storage bin]
  - [toilet paper, toilet paper dispenser, toilet paper holder]
  - [paper towel, paper towel dispenser, paper towel roll]
  - [water fountain, water cooler]
  - [radiator, heater]
