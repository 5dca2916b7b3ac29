# Everyday phrasings, rewritten in order into those that the grammar reads.
#
# A pattern is a regular expression on lower-case words, with one space between words and marks. It
# matches whole words only. A name in capitals stands for one of the `parts`. A rewrite is skipped
# where the group `label` is a label in the room.

parts:
  START: (?:^|(?<=[,.?:;-] ))
  END: (?= [?.,]|$)
  WORDS: (?:[^?.,]|\.(?=\d))+?
  NOUN_PHRASE: (?:the|my|this|that|these|those|all|every|each|both|any|either) (?:[^?.,]|\.(?=\d))+?
  ROOM: (?:living room|dining room|bedroom|bathroom|kitchen|lounge|hallway|office|study|garage)
  HOME: (?:hotel room|place|home|house|flat|apartment|studio|suite|scan)
  MODAL: (?:can|could|will|would|do|does|might)
  PLACE: (?:through|between|in between|under|underneath|beneath|below|on top of|on|onto|in|into|inside|next to|beside|by|against|along|here)
  DOOR: (?:doors?|doorways?|doorframes?|openings?|windows?|entrance)
  SIDE: (?:length|width|depth|height)
  SIZED: (?:long|wide|deep|tall|high)
  NUMBER: '[\d.]*\d'
  UNIT: (?:[cm]?m|ft|feet|foot|in|inch|inches|(?:centi|milli)?met(?:er|re)s?)
  GO: (?:go|goes|going|went|walk|walks|walked|walking|drive|drives|drove|driving|move|moves|moved|moving|roll|rolls|rolled|head|headed|run|ran|step|stepped|travel|continue|(?:keep|keeps|kept) (?:going|walking|driving|moving))
  MOVER: (?:i|we|it|you|(?:my|the|a) (?:[^?.,]|\.(?=\d))*?(?:robot|wheelchair|vacuum|roomba|cart))
  PUT: (?:fit|put|place|get|squeeze|move|carry|bring|take|slide|push|roll|drive|wheel|store|stow|stand|keep|tuck|set)
  # Why someone asks. It has no number, unit or room, which might bear on the answer.
  MOTIVE: '(?:so )?(?:i|we) (?:need|want|would like|can|(?:am|are) (?:thinking|buying|ordering|planning|shopping|selling|redecorating|going to))(?:(?! (?:it|\w*room|kitchen|office|feet|inches|[cm]m|\w*met(?:er|re)s)\b) [a-z]+)+'
  PLAIN: '(?:where (?:is|are)|how (?:long|wide|deep|tall|high|big) (?:is|are)|what (?:is|are) the (?:length|width|depth|height|size|dimensions) of) (?:the|my)(?: [a-z]+){1,3}'
  BLOCKED: (?:hit|in my way|in the way|blocks?|blocking|blocked|obstacles?|clear)

rewrites:
  # Fillers, and other words for the same thing.
  - ['(?:can|could|would|will) you (?=find|locate|list|show|measure|describe|help|spot)', '']
  - ['(?:roughly|approximately|about|exactly|just) (?=how|where|what)', '']
  - ['our', 'my']
  - ['^how (SIZED|big|far)(?= (?:the|my) (?!.*\b(?:is|are)\b))', 'how \1 is']  # "how big's the bed"
  - ['^MOTIVE [,.:-] (?:so )?(PLAIN)END', '\1']
  - ['^(PLAIN) [?,.-] MOTIVE(?: [?.])?$', '\1']
  - ['thru', 'through']
  - ['where''d', 'where did']
  - ['(?<=^is )(NOUN_PHRASE) still|(?<=^are )(NOUN_PHRASE) still', '\1\2']
  - ['(?:actually|even|honestly|basically|maybe|precisely|physically|realistically)(?! or| number|END)', '']
  - ['^(?:show|point|direct|guide|take|lead) me (?:to|towards|the way to) (?=the |my )', 'where is ']
  - ['^(?:show me|remind me|describe|help me work out) (?=where|how|what)', '']
  - ['(?<=where )(?:on earth|the hell|the heck)', '']
  - ['(?<=is )round(?= the )|(?<=are )round(?= the )', 'around']
  - ['approx(?: \.)?', 'approximately']
  - ['(?:again|mate|anyway|instead|safely|these days)END', '']
  - ['(?:the|my|this) (?:whole |entire )?HOME|this space|(?:the|my) (?:whole|entire) room',
     'the room']
  - ['my room(?! is)', 'the room']
  - ['(?:the|my) loo', 'the toilet']
  - ['(?P<label>(?:front|back|main) door)', 'entry door']
  - ['(?:sqm|m²|m 2|m \^ 2|square m)', 'square meters']
  - ['(?:sqft|ft²|(?<!\d )ft 2|square \. ft)', 'square feet']
  - ['square footage', 'area in square feet']
  - ['(?:floor space|floor area|floorspace|surface area|living space)(?! is there| do)', 'area']
  - ['(NUMBER) (?:x|×|by) (NUMBER) (?:x|×|by) (NUMBER) (UNIT)', '\1 \4 x \2 \4 x \3 \4']
  - ['(NUMBER) (?:x|×|by) (NUMBER) (UNIT)', '\1 \3 x \2 \3']
  - ['the (tall|short|long|narrow|high|low)er (?!than|of|one)', 'the \1est']
  - ['^(which \w+(?: \w+)? is) (?:the )?(bigg|larg|small|wid|narrow)er(?= \?|$)', '\1 \2est']
  - ['the narrow', 'the narrowest']
  - ['the (wid|clos)er (?!than|of|one)', 'the \1est']
  - ['the (bigg|larg|small|tall|short|long|wid|narrow)er of the (?:two|2)', 'the \1est']

  # "And the wardrobe? How tall is that?"
  - ['^(?:and |what about |how about )?((?:the|my) (?:\w+ ){0,2}\w+) [?,:-] ((?:how|what|where|which|is) WORDS) (?:it|that one|that)(?= [?.]|$| in )',
     '\2 \1']
  # Indirect questions, left over from "do you know how tall the fridge is".
  - ['^(how SIZED|how big|how large|where|what size) (NOUN_PHRASE) (is|are)END', '\1 \3 \2']

  # Names that tell an object by its place.
  - ['(?P<label>(desk|table|counter) (?:top|surface))', '\2']
  - ['(?P<label>(tv|door) (?:screen|set|opening|frame))', '\2']
  - ['(?P<label>(cup|mug) of (?:coffee|tea))', '\2']
  - ['(?<=a )(?P<label>bath)(?! (?:mat|towel|room|tub))|(?<=the )bath(?= (?:is|in) |END)',
     'bathtub']
  - ['(?P<label>seating|(?:places|spots) to sit(?: down)?)', 'seats']
  - ['(?:somewhere|anywhere|a place) to sit(?: down)?', 'a seat']
  - ['(?P<label>(?:tv|media) (?:unit|bench|console|cabinet|table))', 'tv stand']
  - ['(?P<label>(?:shelving|shelf) unit)', 'shelf']
  - ['(?P<label>bedside (?:cabinet|unit))', 'nightstand']
  - ['(?P<label>(?:dinner|kitchen) table)', 'dining table']
  - ['(?P<label>cooker|hob|cooktop)', 'stove']
  - ['(?P<label>worktop)', 'counter']
  - ['(?P<label>(?:standing|standard) lamp)', 'floor lamp']
  - ['(?P<label>coffee mug)', 'mug']
  - ['(?<=the tv )(WORDS) its stand', '\1 the tv stand']
  - ['(?:right |pushed |flush )?up against|(?:pushed|flush|right) against', 'against']
  - ['the (?P<label>(?:bedside|nightstand) (lamps?))', 'the \2 on the nightstand']
  - ['the (?P<label>desk (lamps?))', 'the \2 on the desk']
  - ['the (?P<label>desk (chairs?))', 'the \2 by the desk']
  - ['(?P<label>dining (chairs?))', '\2 by the dining table']
  - ['(?P<label>(kitchen|bathroom) (cabinets?|cupboards?|counters?))', '\3 in the \2']
  - ['(?P<label>(sofa|couch|bed) (cushions?|pillows?))', '\3 on the \2']
  - ['(?P<label>doorway)(s?)', 'door\2']
  - ['(?:pieces?|items?|bits?) of furniture', 'furniture']

  # Having and counting.
  - ['how many (?:people|guests) can (?:sit|eat|be seated|i seat) (?:at|around) (NOUN_PHRASE)END',
     'how many chairs and stools are by \1']
  - ['(how many WORDS (?:on|at|by)|how SIZED is|how big is) each', '\1 the']
  - ['START(?:have (?:i|we) got|do we have|do (?:i|we) own|got)', 'do i have']
  - ['(how many WORDS) (?:have (?:i|we) got|do (?:i|we) (?:have|own|get)|did (?:i|we) (?:bring|pack)|can you (?:find|count)|(?:i|we) have)',
     '\1 are there']
  - ['(how many WORDS) (?:does|has) (?:the|this|my) (ROOM|room) (?:have|got|contain)',
     '\1 are in the \2']
  - ['(?:does|has) (?:the|this|my) (ROOM|room) (?:have|got|contain|include|come with) (WORDS)END',
     'is there \2 in the \1']
  - ['how many \w+ (are there|do i have)(?: in total)?(?: ,)? (?:counting|if you count|if i count) (?:the |both )?(WORDS)END',
     'how many \2 \1']
  - ['(?:do i have|are there) enough ((?:\w+ )?(?:chairs|stools)WORDS|chairs|stools) (?:for|to seat) (\w+)(?: (?:people|persons|guests|friends|adults|of us))?(?: to sit(?: down| on)?)?END',
     'are there at least \2 \1']
  - ['(?:do|does) (NOUN_PHRASE) match (NOUN_PHRASE) in color', 'is \1 the same color as \2']
  - ['(?:do|does) the color of (NOUN_PHRASE) match (?:the color of |that of )?',
     'is \1 the same color as ']
  - ['(?:equally|just as) (?:big|large)END', 'the same size']

  # Finding and listing.
  - ['^(where (?:is|are) WORDS) (?:at|kept|stored|hiding|gone)END', '\1']
  - ['^where (?:was|were) (NOUN_PHRASE) (?:last seen|left)END', 'where is \1']
  - ['^where (?:might|could|would|has|have|did) (NOUN_PHRASE) (?:be|gone|go|got to|end up)END',
     'where is \1']
  - ['^what am i (?:looking at|facing)END', 'what is in front of me']
  - ['^(?:which|what)(?: (?:table|desk|shelf|chair|sofa|bed|surface|furniture))? (?:is|are|does|do|did i (?:leave|put)) (NOUN_PHRASE)(?: (?:sit|stand|rest|lie))? onEND',
     'what is \1 on']
  - ['^what (?:is holding up|holds up|supports|is supporting) (NOUN_PHRASE)END', 'what is \1 on']
  - ['^what (?:all is|(?:can|will|would) (?:i|you) (?:find|see)|stands|sits|lies|hangs) (?=PLACE |above )',
     'what is ']
  - ['^did (?:i|we) (?:leave|put) (?=the |my )', 'is ']
  - ['^(?:what|which) (?:kinds?|sorts?|types?) of (\w+s) (?:are there|do i have)', 'list \1']
  - ['^what (?:can|do) i see(?: from here)?END', 'list everything visible']
  - ['where (?:did|have|do) (?:i|we|you) (?:leave|left|put|keep|set|drop)(?: down)? (?:the|my)',
     'where is my']
  - ['where (?:i|we) (?:left|put) (?:the|my)', 'where is my']
  - ['where (?:can|could|do|would|will) (?:i|we|you) find|where ?abouts (?:is|are)|what is the location of',
     'where is']
  - ['^(?:(?:help me )?(?:find|locate)|(?:i )?can n''t find|i (?:have )?(?:lost|misplaced)|(?:i am )?looking for|(?:have you |has anyone )?seen) (NOUN_PHRASE)(?: [,.?-] (?:where (?:is it|are they|it is|they are)|any ideas?|help|(?:find|have you seen) (?:it|them)))?(?: [?.])*$',
     'where is \1 ?']
  - ['^(?:what is )?(?:make |write |take )?(?:(?:an? |the )?(?:full |complete )?(?:list|inventory|rundown|contents) of|list out|list|enumerate|show me|show|inventory)(?: for me)?(?: what is| what are| what)?',
     'list']
  - ['^list (?=the (?:ROOM|room)END)', 'list everything in ']
  - ['^(?=all |everything|every (?:thing|object|item))(?!.*(?<!that) (?:is|are) )', 'list ']
  - ['^what (?:is|are) (?=all |everything)', 'list ']
  - ['^list (?=PLACE |above )', 'list everything ']
  - ['^what (?:do (?:i|we) (?:have|keep)|did i (?:leave|put)|have (?:i|we) (?:got|left|put)|is there|is kept|is stored|(?:is|was|(?:is|has) been) (?:left|put|placed)) (?=PLACE |above )', 'what is ']
  - ['^what (?:is|are) in (?:the room|this room|here)END', 'list everything']
  - ['^what (?:did the room (?:pick up|find|detect)|(?:objects |things )?(?:was|were) (?:detected|found|scanned))END',
     'list everything']
  - ['^what (?:does|has) (?:the|my) (ROOM|room) (?:have|got|contain)(?: in it)?END',
     'list everything in the \1']
  - ['^(?:what|which) (?:kinds? of |sorts? of |types? of |pieces of )?(furniture|appliances|objects|things|items|stuff)(?: (?:is|are)(?: there)?| do (?:i|we) have| have i got)(?= PLACE |END| above )',
     'list \1']
  - ['^(?:what|which) (furniture|appliances) does the (ROOM|room) have', 'list \1 in the \2']

  # Sizes.
  - ['how deep is (the|my) (bathtub|tub|sink)', 'how deep inside is \1 \2']
  - ['^(?:i need|i want|i would like|get me|get) (?=the (?:SIDE|size|dimensions|measurements|area) of)',
     'what is ']
  - ['(NUMBER) (UNIT) (SIZED) (,|and|by) (NUMBER) (SIZED)', '\1 \2 \3 \4 \5 \2 \6']
  - ['how many inches is (the|my) (tv|television|monitor)END',
     'what is the diagonal of \1 \2 in inches']
  - ['what is the (?:height difference|difference in height) between (NOUN_PHRASE) and',
     'how much taller is \1 than']
  - ['what is the (?:length difference|difference in length) between (NOUN_PHRASE) and',
     'how much longer is \1 than']
  - ['is the ceiling (?:higher than|taller than|over|above|more than|at least) (NUMBER UNIT)(?: high| tall)?END',
     'will something \1 tall fit in the room']
  - ['how far (?:up )?(?:off|above|from) the (?:floor|ground) (is|are)', 'how high \1']
  - ['(?:SIDE (?:, and|,|and|x|by) )+SIDE(?! ,? ?or)(?! , SIDE)', 'dimensions']
  - ['how SIZED (?:(?:, and|,|and) (?:how )?SIZED )+(is|are)', 'what are the dimensions of']
  - ['how (?:big|large) (is|are)(?! the (?:gap|space|distance))|what size (is|are)',
     'what is the size of']
  - ['measurements|dims', 'dimensions']
  - ['(?:clear|overall|total|exact|approximate|rough|viewing|full) (?=SIDE|size|dimensions|distance)', '']
  - ['(the (?:ROOM|room)) (?:, )?(?:from )?(?:wall to wall|end to end)', '\1']
  - ['(square \w+) of floor', '\1']
  - ['^(?:measure|what does(?=.* measure)) (NOUN_PHRASE)(?: measure)?END', 'dimensions of \1']
  - ['(?:at what height|how high(?: up)?|how far (?:above|off) the (?:floor|ground)) does (NOUN_PHRASE) (?:start|begin)END',
     'how high is the bottom of \1']
  - ['(how many UNIT) across', '\1 wide']
  - ['(?:at what height|how high up(?: the wall)?|how far up(?: the wall)?) (is|are|does|do)', 'how high \1']
  - ['what height (?:is|are) (NOUN_PHRASE)(?: (?:mounted|hung|hanging|placed))? atEND',
     'how high is \1']
  - ['(how (?:high|tall) (?!can|could|should)WORDS) (?:hang|sit|go|reach|stand|come)(?: up)?(?: to)?END', '\1']
  - ['(?:the )?window ?sill', 'the bottom of the window']
  - ['how (?:many|much) (square|cubic) (\w+) (?:is|are|does|do|has)(?: there)?(?: in)? (WORDS)(?: (?:have|got|cover|take up|occupy))?END',
     'what is the \1 of \3 in \1 \2']
  - ['the square of', 'the area of']
  - ['the cubic of', 'the volume of']
  - ['the area of i in', 'the area of the room in']
  - ['how much (?:area|space|room|floor space|floor) (?:does|do) (NOUN_PHRASE) (?:take up|take|occupy|cover|use)',
     'what is the area of \1']
  - ['how much (?:carpet|flooring|laminate) MODAL (?:i|we) need (?:for|to cover) (?:the|this) (ROOM|room|floor)END',
     'what is the area of the \1']
  - ['how much (?:area|floor space|floor area) (?:is there|do i have)(?: in total)?END',
     'what is the area of the room']

  # Fitting. "Oversize fit" asks whether it is too big.
  - ['(?:is|are) (NOUN_PHRASE) (?:small|narrow|slim|short|low|thin) enough to (?:fit|go|get|pass|slide) (?=PLACE )',
     'will \1 fit ']
  - ['^how (?:tall|high) (?:of )?an? \w+(?: \w+)? (?:MODAL (?:i|we) PUT|MODAL fit|fits) on(?: top of)?', 'what is the gap above']
  - ['^what is the tallest \w+ (?:that )?(?:(?:i|we) MODAL PUT|MODAL fit|fits) on(?: top of)?', 'what is the gap above']
  - ['^what is the widest \w+ (?:that )?(?:(?:i|we) MODAL PUT|MODAL (?:fit|pass)|fits) between', 'what is the gap between']
  - ['^is there (?:an?|any) (door|doorway) (?:that )?(WORDS) MODAL (?:fit|go|get|pass) through', 'will \2 fit through any \1']
  - ['(?:is|are) (WORDS) too (?:big|large|wide|bulky) for (?=(?:\w+ ){1,3}DOOR)', 'will \1 oversize fit through ']
  - ['(?:is|are) (WORDS) too (?:big|large|wide|bulky|long) to (?:fit|go|get|pass) (?=PLACE )', 'will \1 oversize fit ']
  - ['(?:is|are) (WORDS) too (?:tall|high) to (?:fit|go|get|pass) (?=PLACE )', 'will \1 upright oversize fit ']
  - ['(?:is|are) ((?:\w+ ){1,3}DOOR) too (?:narrow|small|tight) for (WORDS)END', 'will \2 oversize fit through \1']
  - ['get stuck in(?= (?:\w+ ){1,3}DOOR)', 'oversize fit through']
  - ['(MODAL WORDS) clear (?=(?:\w+ ){1,4}DOOR)', '\1 fit through ']
  - ['(?<=[,.] )(?:is|are) ((?:\w+ ){1,3}DOOR|the gap WORDS) (?:wide|big|tall|high) enough(?: for (?:it|that))?END',
     'will it fit through \1']
  - ['is (?:the|my) (?:ceiling|room) (?:high|tall) enough for (WORDS)END', 'will \1 fit in the room']
  - ['MODAL i (?:have|need) to duck (?:to (?:get|go|walk|pass) |going )?(?=through|under)', 'will i oversize fit ']
  - ['(?<=^can )(?:a person|someone|an adult|people|we|you)(?= (?:walk|pass|get|squeeze|fit))', 'i']
  - ['(?:crash|nap)(?= on)', 'sleep']
  - ['(?:fit|stand(?: up)?) (?:in here|here|in this room|anywhere|somewhere)END', 'fit in the room']
  - ['^what is the widest \w+ (?:that )?(?:i |we )?MODAL (?:PUT|go|pass) through', 'how wide is']
  - ['((?:room|space) for an? (?:(?!PLACE )[^?,])+?)(?= \?|$)', '\1 in the room']
  - ['is (NOUN_PHRASE) (?:long|big) enough to (?:sleep|lie|stretch out)(?: down)? (?:on|in)END',
     'will i fit lying on \1']
  - ['^(MODAL (?!i |we )WORDS) (?:go|stand|sit) (?=on top of |on the |on my |next to |beside )',
     '\1 fit ']
  - ['standing up(?:right)?|without (?:tilting|tipping)(?: it)?(?: over)?', 'upright']
  - ['(?:is|are) (?:the (?:gap|space) )?(between WORDS) (?:wide|big|large) enough (?:for|to fit) (WORDS)(?: to (?:get|go|pass|fit|walk|squeeze)(?: through)?)?END',
     'will \2 fit \1']
  - ['(?:is|are) ((?:\w+ ){1,4}DOOR(?: WORDS)??) (?:wide|big|large|tall|high) enough (?:for|to fit|to get) (WORDS)(?: to (?:get|go|pass|fit|walk))?(?: through)?END',
     'will \2 fit through \1']
  - ['(?:is|are) (NOUN_PHRASE) (?:high|tall) enough for (WORDS) to (?:fit|go|slide|pass|drive) (?:under|underneath|beneath)(?: it)?END',
     'will \2 fit under \1']
  - ['(?:is|are) (NOUN_PHRASE) (?:long|big|large|(?<!bed )wide) enough (?:for|to hold|to fit) (WORDS)(?: to (?:lie|sleep|stretch out)(?: down)?(?: on| in)?(?: it)?)?END',
     'will \2 fit on \1']
  - ['fit on the (ROOM|room)', 'fit in the \1']
  - ['(?:is there|do i have|would there be|will there be) (?:enough |still )?(?:room|space) (PLACE WORDS|here) (?:for|to put|to fit|to place) (WORDS)(?: to (?:get|go|pass|fit|walk|squeeze)(?: through)?)?END',
     'will \2 fit \1']
  - ['(?:is there|do i have) (?:enough )?(?:room|space) (?:for me )?to (?:walk|pass|get|squeeze) (?=between|through)',
     'will i fit ']
  - ['(?:is there|do i have|would there be|will there be) (?:enough |still )?(?:room|space) (?:for|to put|to fit|to place) (WORDS)(?: to (?:get|go|pass|fit|walk))?(?= PLACE |END| here)',
     'will \1 fit']
  - ['MODAL (?:i|we|you) (?:be able to )?PUT ((?:an?|the|my|this|it|them|something)(?: WORDS)??)(?: in| out)? (?=PLACE(?: |$))',
     'will \1 fit ']
  - ['(how much \w+) (?:is there|MODAL (?:i|we) have) to (?:walk|pass|move)(?= between)', '\1']
  - ['(?:be able to )?(?:GO|get|pass|squeeze|make it|come|be carried|be moved)(?: in| out| through| past| by)? (?=through |between |in between )',
     'fit ']
  - ['(?:be able to )?(?:GO|get|pass|slide|tuck|squeeze|be pushed|be tucked|be stored)(?: in)? (?=under |underneath |beneath )',
     'fit ']
  - ['(?:lie|lay|sleep|stretch out)(?: down| flat| out)?(?: comfortably| fully)? (?:on|in)',
     'fit lying on']
  - ['fit(?: in| into)? (?:through |in |into )?the (?:gap|space) between', 'fit between']
  - ['(?<=through )either(?: of the| of my)? (DOOR)', 'any \1']
  - ['fit above (?=the |my )', 'fit on ']
  - ['fit (?:out of|in through|out through)', 'fit through']
  - ['fit (?:in|into|onto) (the|my) (bed|sofa|couch|tv stand)', 'fit on \1 \2']
  - ['MODAL (NOUN_PHRASE) fit through an? (NUMBER UNIT)(?: wide)? (?:DOOR|gap)END',
     'is the shortest dimension of \1 less than \2']

  # Gaps.
  - ['how (?:close|near) (?:is|are) (NOUN_PHRASE) to (?=the |my )',
     'what is the gap between \1 and ']
  - ['(?:is there|do i have) ((?:at least|more than|less than|over|under) WORDS)(?: of (?:space|room|clearance))? (between WORDS)END',
     'is the gap \2 \1']
  - ['(?:is there) (?:a|any) (?:gap|space) (between WORDS)END', 'is the gap \1 more than 3 cm']
  - ['(?:is|are|does|do) (NOUN_PHRASE) touch(?:ing)? (NOUN_PHRASE)END',
     'is the gap between \1 and \2 less than 3 cm']
  - ['how (?:big|large|wide) (?:of )?a (?:gap|space) is there|how (?:tight|narrow|wide) is it(?= between)',
     'what is the gap']
  - ['^how many (UNIT) of (?:space|room|clearance|headroom|legroom)(?: (?:is|are) there| do i have)? (WORDS)END',
     'what is the gap \2 in \1']
  - ['how far (?:below|under|from) the ceiling is(?: the top of)?', 'what is the gap above']
  - ['(?:is there|do i have) (?:at least|more than|over) (NUMBER UNIT)(?: of (?:space|room|clearance))? (?:above|over|on top of) (NOUN_PHRASE)END',
     'will something \1 tall fit on \2']
  - ['how many (UNIT) separates? (NOUN_PHRASE) (?:from|and) (NOUN_PHRASE)END', 'what is the gap between \2 and \3 in \1']
  - ['is the (?:space|clearance) between', 'is the gap between']
  - ['how much (?:free |empty |spare |walking |floor |wall |vertical )?(?:legroom|leg room|headroom|head room|room|space|clearance|of a gap|gap)(?: (?:is there|do (?:i|we) (?:have|get)|have i got|is|there is))?(?: (?:left|free|available))?(?: to walk)?',
     'what is the gap']
  - ['how (?:wide|big|large|narrow|tall|high) is the (?:gap|space|passage|aisle|walkway|path|clearance)',
     'what is the gap']
  - ['(?:the )?(?:width|size) of the (?:gap|space|passage|aisle|walkway)', 'the gap']
  - ['(?:^|(?<=what is ))(?:the )?(?:free )?(?:space|clearance|headroom|legroom|gap)(?= between| above| over| under| below| in front| behind)',
     'what is the gap']
  - ['what is what is', 'what is']
  - ['(?:what is the (?:gap|distance)|^distance|how far is it|how far) (?:between|from) (?:the top of )?(NOUN_PHRASE) (?:and|to) the ceiling',
     'what is the gap above \1']
  - ['how far is (?:the top of )?(NOUN_PHRASE) (?:from|below) the ceiling',
     'what is the gap above \1']
  - ['the gap on top of', 'the gap above']
  - ['the gap does (NOUN_PHRASE) have (?:on top|above it|overhead)END', 'the gap above \1']
  - ['(the gap between WORDS and WORDS) (?:above|below|under|over|next to|beside) itEND', '\1']
  - ['what is the gap (?:(ahead|in front) of|(behind)) me', 'how far can i go \1\2']
  - ['what is the gap (?:on|to) my (left|right)', 'how far can i go to my \1']

  # Paths.
  - ['fit into (?=the ROOM)', 'fit in ']
  - ['(?<!run )(?<!bump )into (?=the ROOM)', 'to ']
  - ['(GO|straight) backEND', '\1 backward']
  - ['(?:reverse|reversed|back up|backed up|backing up)(?! against)', 'go backward']
  - ['is it (?:safe|ok|okay) (?:for me )?to (?=GO )', 'can i ']
  - ['(?:trip|stumble) (?:over|on)|knock over', 'hit']
  - ['(?:robot vacuum(?: cleaner)?|robot hoover|roomba)', 'robot']
  - ['from here (?=to )', '']
  - ['^how far (?=until |before )', 'how far can i go ']
  - ['^how many (UNIT) can (MOVER GO(?: WORDS)??)END', 'how far can \2 in \1']
  - ['(?:what is the distance to|how far(?: away)? is) the (?:closest|next|first) obstacle', 'how far can i go']
  - ['make it (?=to )', 'get ']
  - ['(?<=for )the next(?= NUMBER)', '']
  - ['back into', 'hit']
  - ['(?:is there|do i have) (?:enough )?(?:room|space) (?:for me )?to (?=GO )', 'can i ']
  - ['^i am (?:in|on|using|driving|pushing|carrying) (an? (?:[^?.,]|\.(?=\d))*?NUMBER UNIT WORDS) [.,] (can|could|will) i', '\2 \1']
  - ['is (NOUN_PHRASE) (?:reachable|accessible) (?:for|by|with|in) (an? WORDS)END', 'can \2 get to \1']
  - ['(?:run|runs|running|bump|bumps|bumping|crash|crashes|crashing|walk|walking|drive|driving) into(?! the ROOM)|(?:collide|collides|colliding) with|hits|hitting',
     'hit']
  - ['(?:in|on) a (?:straight|direct) line', 'straight']
  - ['(?:obstructed|obstructing|obstructs)', 'blocked']
  - ['(?:unobstructed|unblocked|free of obstacles|clear of obstacles)', 'clear']
  - ['^(?:if|when) (MOVER) GO (WORDS)(?: ,)? ((?:what|will|would|do|does|is|are) (?=.*BLOCKED)WORDS)END',
     '\3 as \1 travels \2']
  - ['(BLOCKED(?: WORDS)??)(?: ,)? (?:if|when) (MOVER) GO', '\1 as \2 travels']
