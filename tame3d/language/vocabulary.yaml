# The manager's words. Case and plurals are ignored, and the longest phrase wins.
# Names of objects are also taken from programs/labels.yaml.

nouns:
  [office chair, folded chair, dining table, kitchen cabinet, kitchen counter, bathroom stall,
   bathroom stall door, toilet, urinal, mirror, towel, keyboard, mouse, shoe, cart, tissue box,
   bottle, clock, bar, soap dispenser, dispenser, soap dish, soap, fan, ceiling fan, ceiling light,
   plate, frying pan, pan, pot, kettle, drying rack, water heater, dumbbell, tube, smoke detector,
   paper, paper cutter, vending machine, machine, toaster oven, vacuum cleaner, vacuum, rail, rod,
   fire alarm, fire extinguisher, cutting board, apron, pitcher, bathrobe, hanger, tray, detergent,
   dish rack, cup, mug, bowl, vase, hat, divider, outlet, rope, projector, pipe, guitar, piano,
   banner, mailbox, basket, light switch, thermostat, column, pillar, ball, purse, scale, vent,
   ledge, speaker, fireplace, treadmill, ladder, broom, umbrella, toy, stuffed animal, coat, crib,
   coat rack, fountain, stall, island, compost bin, messenger bag, pool table, ironing board,
   person, floor lamp, table lamp, desk lamp]

# Words for a part, or another name, that stand for the object itself.
stand_ins:
  {ground: floor, sheet: bed, bed sheet: bed, bedding: bed, lamp shade: lamp, lampshade: lamp,
   freezer: refrigerator, step: stair, exit: door, entrance: door, way out: door, tap: sink,
   stovetop: stove, light entering: window, light coming: window, sunlight: window,
   sink bowl: sink, kitchen sink: sink, bathroom sink: sink, bed frame: bed, the can: trash can}

tags:
  thing: [what, object, item, thing, anything, something, stuff, nothing, everything]
  one: [one]
  determiner: [the, a, an, any, my, your, this, that, these, those, some, another, of the]
  me: [me, i, myself, us, where i am, my position, my location]
  turn: [turn, turned, turning, rotate, rotated, rotating, look, looked, looking, turn my head,
         turned my head, turning my head, spin, pivot]
  boundary: [",", ";", ".", "?", ":", "-", "(", ")", than, as, if, when, while, but, so, because,
             without]
  or: [or, nor]
  and: [and, plus, as well as]
  hour: [o'clock, o clock, o' clock]
  negation: [not, n't, never, false that, untrue that]
  except: [except, except for, excluding, apart from, aside from, other than, not counting,
           not including, without counting, ignoring]

# Tags whose phrases stand for a value.
valued_tags:
  direction:
    front: [front, in front, ahead, forward, straight, straight ahead, i am facing, i facing, i face,
            i am looking at, before me, across from me, facing me]
    behind: [behind, back, backward, rear, in back, opposite direction]
    left: [left, left hand, leftward]
    right: [right, right hand, rightward]
  relation:
    "on": ["on", on top, atop, upon, onto, inside, in, covering, covered by, hanging from]
    above: [above, over, overhead]
    under: [under, underneath, below, beneath]
    near: [near, facing, next to, beside, by, at, close to, around, surrounding, against, along,
           adjacent to, nearby, with, near to, very near to]
    between: [between, in between]
    within_reach: [within reach, within my reach, within arm's reach, in reach, within arm reach]
  extreme:
    largest: [largest, biggest, large, big, larger, bigger]
    smallest: [smallest, small, little, smaller]
    tallest: [tallest, tall]
    shortest: [shortest]
    longest: [longest, long, widest]
    narrowest: [narrowest]
    highest: [highest]
    lowest: [lowest]
  rank:
    closest: [closest, first, immediate, immediately]
    farthest: [farthest, last, far, far away, most distant]
  ordinal: {2: [second, 2nd], 3: [third, 3rd], 4: [fourth, 4th], 5: [fifth, 5th]}
  quantifier: {all: [all, every, each], both: [both], none: ["no", none, neither], only: [only]}
  state: {open: [open, opened, ajar], closed: [closed, shut]}

# The quantity of a program that a word asks for. Which side is the width depends on the object.
dimensions:
  {tall: height, height: height, high: top, long: longer_side, length: longer_side, wide: width,
   width: width, deep: depth, depth: depth, thick: shortest_dimension,
   thickness: shortest_dimension, longest dimension: longest_dimension,
   largest dimension: longest_dimension, biggest dimension: longest_dimension,
   longest side: longest_dimension, longest edge: longest_dimension,
   shortest dimension: shortest_dimension, smallest dimension: shortest_dimension,
   shortest side: shortest_dimension, diagonal: diagonal, perimeter: perimeter,
   area: area, floor diagonal: diagonal, perimeter: perimeter,
   area: area, footprint: area, volume: volume}

# The quantity and the test of a word before "than", or between "as" and "as".
graded:
  {taller: [height, more_than], shorter: [height, less_than], higher: [top, more_than],
   lower: [top, less_than], longer: [longer_side, more_than], wider: [width, more_than],
   narrower: [width, less_than], deeper: [depth, more_than], larger: [volume, more_than],
   bigger: [volume, more_than], smaller: [volume, less_than], closer: [distance, less_than],
   farther: [distance, more_than], tall: [height, at_least], high: [top, at_least],
   long: [longer_side, at_least], wide: [width, at_least], deep: [depth, at_least],
   thick: [shortest_dimension, at_least], big: [volume, at_least], large: [volume, at_least],
   far: [distance, at_least], close: [distance, at_most]}

# What a comparative means where nothing is compared with: "which lamp is closer to the bed?"
superlatives: {closer: closest, farther: farthest, taller: tallest, shorter: shortest,
               longer: longest, higher: highest, lower: lowest}

# The test that words beside a number or a length ask for.
bounds:
  more_than: [more than, over, above, greater than, beyond, exceed, exceeds]
  less_than: [less than, fewer than, under, below]
  at_least: [at least, no less than, no fewer than, or more]
  at_most: [at most, no more than, within, up to, or less, or fewer]
  equal_to: [exactly, only, just, precisely, equal to]
  about: [about, around, roughly, approximately]

# Words that add nothing to a description.
fillers:
  [is, are, am, be, was, were, do, does, did, can, could, would, will, should, of, to, towards,
   toward, from, for, there, here, it, its, they, them, which, who, where, side, direction, directly,
   direct, just, located, placed, positioned, sitting, standing, seated, sat, lying, laying, resting,
   hanging, hung, mounted, room, area, total, currently, right now, now, have, has, able, possible,
   you, we, current, position, location, very, slightly, also, still, other, either, kind, type,
   how, many, much, number, amount, "true", "false", "yes", then, away, part, corner, middle, center, row, end,
   clock direction, clock position, stand]

postures: [sitting, standing, seated, sat, lying, laying, leaning, working]
facing: [facing, looking, watching]

# Phrases that the readers match as written.
phrases:
  asking: [what, which, where, how, who, why, when, whose]
  attributes: [color, shape, height, width, length, depth, distance, area, volume]
  copulas: [is, are, be]
  auxiliaries: [is, are, am, be, can, could, do, does, will, would, should]
  not_of_rooms: [whole, entire, same, other, next, which, what, this, the, a, my, more, enough]
  idle: ["?", ",", ".", is, are, am, can, there, my, how, many, which, if]  # begin no restriction
  lead_ins: [to, "on", in, at, my, your, the, a, an, is, are, it, also, side, directly, towards]
  links: [of, to, side, from, direction]  # as in "to the left side of"
  loose_relations: [facing, covering, covered by]  # taken as near or on, which they need not be
  seen: [see, seen, visible, in view, in my view, in sight, in my field of view]
  reached: [reach, reachable, reached, touch]
  passives: [be seen, be reached, be touched, be found, divided]  # after "can the ..."
  this_room: [in this room, in my room, in the room i am in, in the room that i am in]
  outside: [outside, outside of, out of]
  # How distances are measured.
  measuring: [measuring, measured, measure, from, between, by, at, using, taking]
  closest_points: [closest point, closest points, closest edge, closest edges, closest surface,
                   closest surfaces, closest part, closest parts, closest corners, edge to edge,
                   surface to surface, gap, clearance, shortest distance, minimum distance,
                   closest distance, how much space, how much room]
  mutual: [apart, from each other, of each other]
  centers: [center, centers, center to center, center point, center points, centroid, centroids,
            midpoints]
  of_both: [of each object, of each, of the objects, of both, of both objects, of the two objects]
  # Imagined movement.
  supposing: [if, when, after, once, while, suppose, suppose that, supposing, imagine, imagine that,
              assume, assume that, assuming, say, let us say, pretend]
  supposed_subjects: [i, i am, i were, i was, i were to, i was to, i have, i had, you, you are,
                      you were, we, we are]
  sequence: [and, then, ",", ".", after that]
  walking: [walk, walked, walking, move, moved, moving, step, stepped, stepping, go, went, going,
            run, ran, shift, shifted, sidestep, by walking, by moving, by stepping]
  ways: [to, toward, towards, my, your, the, in, directly]
  standing: [stand, stood, standing]
  sitting: [sit, sat, sitting, seated, sit down, lie, lying, lie down]
  standing_at: [at, by, beside, next to, near, "on", in]
  facing: [face, faced, facing, i face, i am facing, i facing, look at, looked at, looking at,
           i am looking at, look toward, look towards, looking toward, looking towards,
           facing toward, facing towards, face toward, face towards, turn to face, turned to face,
           turn toward, turn towards, turned toward, turned towards, turn to, turn to look at,
           turn and face]
  facing_away: [face away from, facing away from, i face away from, i am facing away from,
                turn away from, with my back to, turn my back to, turn my back on]
  going: [go, going, walk, move, head, turn, look, face, travel, should, need, have, must, way,
          "on", in, at, turn my head]
  # What surrounds a question.
  courtesies: [please, kindly, thanks, thank you, thank you very much, many thanks, thanks a lot,
               thank you so much, thanks so much, sorry to bother you, um, if possible,
               thanks in advance, excuse me, sorry, if you please, if you do n't mind, by the way,
               by any chance, out of curiosity, just curious, i am curious, quick question,
               for me, cheers]
  openers: [hi, hello, hey, hi there, hello there, hey there, good morning, good afternoon,
            good evening, dear robot, but, ok, okay, so, well, and,
            now, robot, question]
  requesting: [can you, could you, would you, will you, would you mind, would you be so kind as to,
               would you be able to, i would like you to, i want you to]
  requests: [tell me, telling me, let me know, say, check, confirm, give me, name, identify,
             determine, estimate, calculate, compute, find out, work out, do you know,
             do you happen to know, do you think, i wonder, i was wondering, i am wondering,
             i would like to know, i would love to know, i want to know, i need to know, may i ask, can i ask, any idea]
  question_tags: [or not, ", is n't it", ", are n't they", ", is n't there", ", are n't there",
                  ", correct"]
  # A statement in these words alone only restates what programs mean by the directions.
  defining: [refer to, an object is, something is]
  terms_of_direction: [directions, refer, quadrants, cartesian, plane, origin, positive, "y", axis,
                       along, and, at, facing, face, object, something, back, behind, turn, least,
                       degrees, in, order, it]
  # Nor does one in these, which only says what form the answer is to take.
  answering: [answer, reply, respond]
  terms_of_form: [answer, reply, respond, question, with, in, using, only, one, single, word, phrase,
                  number, "yes", or, "no", briefly, please, short]
  # What may be said of a thing whose size is stated, and has no bearing on whether it fits.
  acquiring: [buy, buying, bought, order, ordered, want, like, get, getting, got, new, thinking, need,
              about, measures, measuring, someone, somebody, who, will, would]
  # Stand-ins that name a part. Under the everyday conventions a part is not the whole.
  parts_of_objects: [freezer, lamp shade, lampshade, sheet, bed sheet, bedding, tap, stovetop]
  people: [i, me, someone, somebody, person, man, woman, guest, friend, adult, child, kid, lying]
  # What cannot change an answer.
  harmless:
    [",", ";", ".", "?", ":", "-", "(", ")", the, a, an, any, some, my, your, this, that, these,
     those, is, are, am, be, do, does, can, could, would, have, has, of, to, towards, toward,
     from, for, as, if, whether, while, either, there, here, its, are they, they are, their, i, me,
     you, we, what, which, directly, direct, just, exactly, really, actually, also, currently, now,
     right now, at the moment, then, in total, altogether, in all, at all, overall, present,
     located, placed, positioned, situated, found, sitting, standing, stand, seated, lying, laying,
     resting, hanging, hung, mounted, direction, position, location, current, able, possible,
     "true", the case that, anywhere, somewhere, in color, colored, in here,
     in the room, of the room, the room, this room, in the scene, in this scene, in the house,
     in the flat, in this flat, in the apartment, in this apartment, in the whole room,
     in the entire room, where i am, at my, piece of, pieces of, relative to me, my perspective,
     my point of view, approximately, roughly, about how, units, exist, exists]
  subjunctive: [were, was, will, still]  # of no time, where a move is supposed

# Words that are named for what they are when they are left unread, even within a purpose.
decisive:
  negation: [n't, without, non, "no", none, neither, nor, nothing, avoid, opposite, unless, "false"]
  quantifier: [most, half, few, several, majority, twice, other, another, else, or]
  number or unit: [minus, degree, degrees, steps, paces, square, cubic]
  movement: [walk, walked, walking, move, moved, moving, step, stepped, jump, sit, sat, sitting,
             seated, lying]
  place: [away, north, south, east, west, corner, middle, center, end, across, past, relative]
  time: [was, were, did, had, been, yesterday, tomorrow, today, earlier, later, before, ago, still, will,
         usually, always, ever, when, again, time]
  why or who: [why, who, whose, whom, because]
  # Kinds too vague to look for among labels.
  description: [electronic, electronics, device, devices, gadget, gadgets, equipment, fixture, fixtures,
         decor, food, animal, animals, pet, pets, anyone, someone, anybody, somebody, way, problem,
         mess, dirt, stain, stains, scratch, scratches, damage, kinds, types, rooms, bedrooms]

# Seats are "on" or "under" a table when they are pulled up to it.
pulled_up: [chair, stool, bench]
tables: [table, desk, counter, island]
# What one takes to a place, rather than goes to: "where can I wash this cup?"
carried: [clothe, paper, paper towel, bottle, cup, mug, plate, towel, book, light, box, bag]
# These may be a part of another object, which has no box of its own.
parts: [door, shelf, seat, window, light, screen, mirror]
# These belong on a wall, which a table of a scanned room often has only in part.
hung: [picture, poster, board, towel, window, door, mirror, clock, curtain, dispenser, cabinet]
# Where such a thing has one large stated size, that is its height.
tall_things: [tree, plant, lamp, ladder, mirror, bookcase, bookshelf, fridge, refrigerator]
# These bear on whether a thing fits, though they stand among the words that name it.
hindering: [too, trouble, problem, difficulty, stuck, barely, hardly, easily, comfortably, folded,
            folds, sideways, diagonally, tilted, dismantled, disassembled, pair, couple]
# What is inside these is in no object table.
opaque: [refrigerator, cabinet, wardrobe, closet, dresser, oven, microwave, dishwasher, box, bag,
         backpack, trash can, mug, cup, bottle, mirror, picture]

# Phrases by which a rule knows its kind of question.
cues:
  count: [how many, number of, amount of, how much, count the, count of]
  parity: [odd, even]
  divisible: [divided by, divisible by, multiple of]
  color: [what color, which color, the color of, what is the color, color is, color are, what colored,
          what fruit, color of, color to, color on]
  shape: [what shape, the shape of, dimensional shape, which shape, what letter]
  part: [leg, wheel, drawer, many corner, many side, heating element, burner, blade, handle, pane,
         many level, many arm, knob]
  way: [which direction, what direction, which way, what way, which side, what side, which hand,
        which was, how do i, how should i, how can i, have to turn, the direction of,
        way to go, way should]
  clock: [clock direction, what o'clock, which o'clock, clock position, what hour]
  distance: [how far, distance, how close, how near, how distant, gap, clearance, how much space,
             how much room]
  apart: [apart, from each other, of each other]
  measured: [measured, measure, expressed, answer, give the answer]
  off_the_floor: [above the floor, off the floor, from the floor, above the ground, off the ground,
                  from the ground]
  fit: [fit]
  upright: [upright, without ducking]
  top: [top of]
  bottom: [bottom of, bottom edge of, underside of]
  travelling: [travel, travels, go, going, walk, walking, drive, driving, move, moving, roll, run, get,
               step, continue, keep, path, route, way, line, robot, will, still, first, straight,
               toward, towards]
  collision: [hit, in my way, in the way, in its way, on the way, block, blocking, blocked, obstacle]
  which_room: [which room, what room]
  facing: [facing, looking at]
  seeking: [get to, to get, to reach, to find, to see, to face, want, wanted, need, in order]
  handling: [i open, i close, i use, turn on, turn off, switch on, switch off, to open, to close]
  naming: [kind of, type of, sort of, name of]
  purpose: [want, wanted, need]
  function: [to, that, can, could, for, use, used, if]
  as_many: [as many, same number of, equal number of, same amount of, equally many]
  see: [see, seen, visible, view, watch, sight, look at, in view, in sight, in my view]
  reach: [reach, reachable, within reach, touch, grab, pick up, i pick, access]
  staying: [without moving, without having to move, without walking, without going, without turning,
            without getting up, without standing, without turning around, without turning my head,
            without moving my head, moving much, move much, without changing direction, from where i, from my position, my current position,
            in my position, from here, from my location, from my seat]
  ability: [can i, could i, i can, possible, able]
  having: [have, has, contain]
  use: [use, used, will, can i, need, allow, should i]
  walk: [walk, walked, walking, move, moved, go, step, run, running, continue, path]
  obstacle: [run into, running into, bump into, bump, walk into, in my way, in the way, blocking,
             block, blocked, hit, obstacle]
  unobstructed: [straight to, directly to, path to, way to the, clear path, in the way of]
  clear: [clear, free, space, without]
  existence: [is there, are there, is their, there is, there are, do i have, does the room have, any,
              exist, room contain, have a, have an, have any, have no]
  same: [same, identical, match, similar, alike]
  different: [different]
  more: [more]
  fewer: [fewer, less]
  other: [another, other]
  property: [material, made of, made out, made from, what size, how big, what position, pattern, called, composed,
             the size of]

comparatives:
  nearer: [closer, closest, close to, near to]
  farther: [farther, farthest]
  larger: [larger, bigger, largest, biggest]
  smaller: [smaller, smallest]
  taller: [taller, tallest]
  shorter: [shorter, shortest]
  longer: [longer, wider, longest]
  higher: [higher, highest]
  lower: [lower, lowest]

# What is meant when an object is named by its use or its nature.
uses:
  - for: [exit, leave, leaving, get out, go out, go outside, walk out, move out, come in, enter,
          escape, way out, knock, knob, hallway]
    labels: [door, doorframe]
  - for: [wash my hand, wash hand, wash my face, wash dish, wash my dish, wash the dish, wash them,
          brush my teeth, faucet, rinse, running water, wash your hand, clean my hand, wash,
          wash it]
    labels: [sink]
  - for: [sit, sit down, sit on, take a seat, have a seat, rest]
    labels: [chair, couch, stool, bench, ottoman, seat]
  - for: [sleep, nap, lie down, lay down, lay on, go to bed, tired]
    labels: [bed, couch]
  - for: [throw, throw away, toss, discard, dispose, litter, emptied, rubbish, waste]
    labels: [trash can, recycling bin]
  - for: [recycle]
    labels: [recycling bin]
  - for: [fresh air, look outside, see outside, see the outside, sunlight, natural light, sun,
          weather, look out, shatter, sunny, more light, breeze, the view, light into, light in,
          allow light, allowing light, let light, the outside]
    labels: [window]
  - for: [block the sun, block out, no sun, privacy, block light, block the light]
    labels: [curtain, blind]
  - for: [reflection, see myself, look at myself, my hair, makeup, see yourself, reflect]
    labels: [mirror]
  - for: [write, draw, marker, chalk, erase, writing]
    labels: [whiteboard, blackboard]
  - for: [cold, spoil, chill, milk, ice, fresh food, store food, keep food, frozen, frozen food, beer, juice, hungry]
    labels: [refrigerator]
  - for: [cook, cooking, bake, boil, fry]
    labels: [stove, oven]
  - for: [heat up, reheat, warm up, popcorn, heat my food, heat food, leftover]
    labels: [microwave]
  - for: [hot air, heat the room, keep warm, heat, warm, heating]
    labels: [radiator]
  - for: [cool air, cool down, cool off, blade, circulate, cool, blow, blowing]
    labels: [fan]
  - for: [watch, movie, news]
    labels: [tv]
  - for: [print, copy, photocopy, ink, scan, document]
    labels: [printer, copier]
  - for: [read, many book, of book, hold book, get a book, find a book, store book, novel]
    labels: [bookshelf, book]
  - for: [bathe, take a bath, take a shower, wash my body]
    labels: [shower, bathtub]
  - for: [pee, urinate, poop, flush, relieve myself]
    labels: [toilet, urinal]
  - for: [dry my hand, dry my body, dry myself, dry off, wet body, wipe my hand]
    labels: [towel, paper towel dispenser]
  - for: [do laundry, do my laundry, wash my clothe, wash clothe, washed]
    labels: [washing machine]
  - for: [dry my clothe, dry clothe, wet clothe]
    labels: [clothe dryer, drying rack]
  - for: [dirty clothe, dirty laundry]
    labels: [laundry hamper]
  - for: [store my clothe, store clothe, hang my clothe, get dressed, put my clothe, drawer]
    labels: [dresser, wardrobe, closet, cabinet]
  - for: [store, storage, storing]
    labels: [cabinet, shelf]
  - for: [thirsty, thirst, drink water, fill my bottle, some water]
    labels: [water fountain, sink]
  - for: [snack, chip, soda, buy]
    labels: [vending machine]
  - for: [type on, typing]
    labels: [keyboard, laptop]
  - for: [email, e mail, internet, browse]
    labels: [monitor, laptop]
  - for: [work, study, homework]
    labels: [desk]
  - for: [eat, dinner, lunch, flat surface, surface]
    labels: [table, desk, counter]
  - for: [the time, what time, tell time]
    labels: [clock]
  - for: [call, dial]
    labels: [telephone]
  - for: [carry, strap, on my back]
    labels: [backpack, bag]
  - for: [upstairs, downstairs, second floor, next floor, climb, up and down]
    labels: [stair]
  - for: [light up, illuminate, brighten, bulb, give light, provide light]
    labels: [lamp, light]
  - for: [watering, leaves, grow, flower]
    labels: [plant]
  - for: [my feet, feet up, prop]
    labels: [ottoman, coffee table]
  - for: [my head on, rest my head]
    labels: [pillow]
  - for: [play music, instrument, play a song]
    labels: [guitar, piano]
  - for: [display, decorate, decorating, art]
    labels: [picture]
  - for: [make coffee, brew]
    labels: [coffee maker]
  - for: [wash my plate, clean dish, dirty dish]
    labels: [dishwasher, sink]
  - for: [mail, mailman]
    labels: [mailbox]
  - for: [cover the window, covering the window, over the window]
    labels: [curtain, blind]
  - for: [comfortable, relax, relaxation]
    labels: [couch, armchair]
  - for: [vacuum, clean the floor, sweep]
    labels: [vacuum cleaner, broom]
  - for: [hot water]
    labels: [water heater, sink]
  - for: [wipe, blow my nose, sneeze]
    labels: [toilet paper, tissue box, paper towel dispenser]
  - for: [wear, put on]
    labels: [clothe, jacket, shoe, backpack]
  - for: [exercise, work out, lift]
    labels: [dumbbell, treadmill]
  - for: [presentation, project]
    labels: [projector screen, whiteboard]
  # A room is known by its fittings.
  - for: [bathroom, bath room]
    labels: [toilet, bathtub, shower, bathroom vanity, urinal]
  - for: [kitchen]
    labels: [stove, oven, kitchen cabinet, kitchen counter, dishwasher]
  - for: [bedroom]
    labels: [bed]
  - for: [living room, lounge]
    labels: [couch]
  - for: [dining room]
    labels: [dining table]
  - for: [an office, the office]
    labels: [desk, office chair]
  - for: [classroom]
    labels: [whiteboard, blackboard]

# Answers that mean the same as a program's result.
answers:
  "yes": ["yes", "true"]
  "no": ["no", "false"]
  same: [same, identical]
  rectangular: [rectangular, rectangle]
  square: [square, cube]
  round: [round, circle, circular]
  odd: [odd]
  even: [even]
  behind: [turn around, around, 180 degree, backside]
