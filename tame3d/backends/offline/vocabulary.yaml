# The manager's words. Case and plurals are ignored, and the longest phrase wins.
# Names of objects are also taken from programs/labels.yaml.

respellings:
  {whats: what is, infront: in front, tome: to me, coach: couch, coaches: couches, selfs: shelves,
   shelve: shelf, trach: trash, oclock: o'clock, colour: color, colours: colors, iteam: item,
   im: i am, bagpack: backpack, washroom: bathroom, restroom: bathroom,
   furthest: farthest, further: farther, nearer: closer, nearest: closest}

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
  thing: [what, object, item, thing, anything, something, stuff]
  one: [one]
  determiner: [the, a, an, any, my, this, that, these, those, some, another, both, all, of the]
  me: [me, i, myself, us, where i am, my position, my location]
  turn: [turn, turned, turning, rotate, rotated, look, looked, looking, turn my head, turned my head,
         turning my head, spin]
  boundary: [",", ";", ".", "?", ":", "-", than, as, if, when, while, but, so, because, without]
  or: [or]
  and: [and]
  hour: [o'clock, o clock, o' clock]

directions:
  front: [front, in front, ahead, forward, straight, straight ahead, i am facing, i facing, i face,
          i'm facing, i am looking at, before me, across from me, facing me]
  behind: [behind, back, backward, rear, in back, opposite direction]
  left: [left, left hand, leftward]
  right: [right, right hand, rightward]

relations:
  "on": ["on", on top, atop, upon, onto, inside, in, covering, covered by, hanging from]
  above: [above, over, overhead]
  under: [under, underneath, below, beneath]
  near: [near, right next to, right beside, facing, next to, beside, by, at, close to, around, surrounding, against, along, adjacent to,
         nearby, with, near to, very near to]
  between: [between, in between]
  within_reach: [within reach, within my reach, within arm's reach, in reach, within arm reach]

extremes:
  largest: [largest, biggest, large, big, larger, bigger]
  smallest: [smallest, small, little, smaller]
  tallest: [tallest, tall]
  shortest: [shortest]
  longest: [longest, long]
  highest: [highest]

ranks:
  closest: [closest, first, immediate, immediately]
  farthest: [farthest, last, far, far away]

numbers: [zero, one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve, thirteen,
          fourteen, fifteen, sixteen, seventeen, eighteen, nineteen, twenty]

# Words that add nothing to a description.
fillers:
  [is, are, am, be, was, were, do, does, did, can, could, would, will, should, of, to, towards,
   toward, from, for, there, here, it, its, they, them, which, who, where, side, direction, directly,
   direct, just, located, placed, positioned, sitting, standing, seated, sat, lying, laying, resting,
   hanging, hung, mounted, room, area, total, currently, right now, now, have, has, able, possible,
   you, your, we, current, position, location, very, slightly, also, still, other, either, kind, type,
   how, many, much, number, amount, "true", "false", "yes", "no", not, then, away, part, corner, middle, center, row, end,
   clock direction, clock position, stand]

postures: [sitting, standing, seated, sat, lying, laying, leaning, working]
facing: [facing, looking, watching]
supposed_facing:
  [if i face, if i faced, if i am facing, if i were facing, when i face, while i am facing,
   if i turn to face, if i turned to face, and face, and faced]
supposed_at:
  [if i stand at, if i stood at, if i were at, if i was at, if i am at, if i stand by, if i stood by,
   if i were standing at, if i sit on, if i sat on, if i sit at, if i sat at]

# Seats are "on" or "under" a table when they are pulled up to it.
pulled_up: [chair, stool, bench]
# What one takes to a place, rather than goes to: "where can I wash this cup?"
carried: [clothe, paper, paper towel, bottle, cup, mug, plate, towel, book, light, box, bag]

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
  distance: [how far]
  see: [see, seen, visible, view, watch, sight, look at]
  reach: [reach, touch, grab, pick up, i pick, access]
  staying: [without moving, without having to move, without walking, without going, without turning,
            without getting up, without standing, from where i, from my position, my current position,
            in my position, from here, from my location, from my seat]
  ability: [can i, could i, i can, possible, able]
  having: [have, has, contain]
  indoors: [i in]
  use: [use, used, can i, need, allow]
  walk: [walk, walked, walking, move, moved, go, step, run, running, continue, path]
  obstacle: [run into, running into, bump into, bump, walk into, in my way, in the way, blocking,
             block, blocked, hit, obstacle]
  unobstructed: [straight to, directly to, path to, way to the, clear path, in the way of]
  clear: [clear, free, space, without]
  negation: [is not, are not, isn't, aren't, can't i, can i not, there no, there not, except]
  existence: [is there, are there, is their, there is, there are, do i have, does the room have, any]
  same: [same, identical, match, similar, alike]
  different: [different]
  more: [more]
  fewer: [fewer, less]
  more_than: [more than]
  fewer_than: [fewer than, less than]
  at_least: [at least]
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
  - for: [throw, toss, discard, dispose, litter, emptied, rubbish, waste]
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
  - for: [cushion, comfortable, relax, relaxation]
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
