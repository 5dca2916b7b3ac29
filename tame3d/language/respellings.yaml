# Words and signs that are replaced as soon as a text is split.
{whats: what is, infront: in front, tome: to me, coach: couch, coaches: couches, selfs: shelves,
 shelve: shelf, trach: trash, oclock: o'clock, colour: color, colours: colors, coloured: colored,
 iteam: item, im: i am, "i'm": i am, "i'd": i would, "i've": i have, "i'll": i will,
 bagpack: backpack, washroom: bathroom, restroom: bathroom, widow: window, ther: there,
 furthest: farthest, further: farther, nearer: closer, nearest: closest, centre: center,
 centres: centers, anticlockwise: counterclockwise, isnt: is n't, arent: are n't, cant: can n't,
 dont: do n't, doesnt: does n't, wheres: where is, theres: there is, pls: please, plz: please,
 sq: square, invisible: not visible, unreachable: not reachable, unable: not able, hw: how,
 hou: how, iz: is, r: are, u: you, wat: what, wht: what, tal: tall, lft: left, se: see, al: all,
 imperial: feet, metric: meters, besides: apart from,
 "°": degrees, "&": and, "/": or, "!": ".", "<": less than, ">": more than,
 "≤": at most, "≥": at least, "=": equal to, "~": about, "—": "-", "[": "(", "]": ")"}
