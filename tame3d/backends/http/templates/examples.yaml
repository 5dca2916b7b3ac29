# The plans that the manager is shown. Fields that are left out here are shown with their defaults.
- question: How many chairs are behind me?
  reply:
    reasoning: Count the chairs in the sector behind the observer.
    global_program:
      - {op: detect, id: chairs, labels: [chair, office chair]}
      - {op: relate, id: behind_me, source: chairs, relation: behind}
      - {op: count, id: number, source: behind_me}
    egocentric_program: []
    candidates: [zero, one, two, three, four, five]

- question: What is on the table nearest to me?
  reply:
    reasoning: Find the nearest table, then what rests on it. Any small thing in the room may.
    global_program:
      - {op: detect, id: tables, labels: [table, coffee table], or_similar: true}
      - {op: nearest, id: table, source: tables}
      - {op: detect, id: things, labels: []}
      - {op: relate, id: on_table, source: things, relation: "on", anchor: table}
      - {op: describe, id: name, source: on_table, attribute: label}
    egocentric_program: []
    candidates: [lamp, book, laptop, plant, cup]

- question: If I turned around, would the place to wash my hands be on my left or right?
  reply:
    reasoning: That place is the sink. Give its side in a frame turned by 180 degrees.
    global_program:
      - {op: transform, id: turned, turn_left_deg: 180}
      - {op: detect, id: sinks, labels: [sink], or_similar: true}
      - {op: describe, id: side, source: sinks, attribute: direction, directions: [left, right], frame: turned}
    egocentric_program: []
    candidates: [left, right]

- question: What colour is the sofa on my right?
  reply:
    reasoning: One sofa is meant, the one that best fits the right.
    global_program:
      - {op: detect, id: sofas, labels: [sofa], or_similar: true}
      - {op: relate, id: sofa, source: sofas, relation: right, best: true}
      - {op: describe, id: colour, source: sofa, attribute: color}
    egocentric_program: []
    candidates: [brown, black, grey, blue, red, white]

- question: Are there more pillows on the bed than on the sofa?
  reply:
    reasoning: Compare the two sets of pillows by their number.
    global_program:
      - {op: detect, id: pillows, labels: [pillow, cushion]}
      - {op: detect, id: beds, labels: [bed], or_similar: true}
      - {op: detect, id: sofas, labels: [sofa], or_similar: true}
      - {op: relate, id: on_bed, source: pillows, relation: "on", anchor: beds}
      - {op: relate, id: on_sofa, source: pillows, relation: "on", anchor: sofas}
      - {op: compare, id: more, source: on_bed, other: on_sofa, by: more}
    egocentric_program: []
    candidates: ["yes", "no"]
