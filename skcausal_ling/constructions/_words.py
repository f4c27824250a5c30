# ruff: noqa: SIM905
"""The word lists of the English and Dutch recipes. Dutch lists include older spellings."""

# For treebanks without morphological features.
DEFINITE_DETERMINERS = """
    the this that these those both my your his her its our their
    de den der des het 't dit dat deze dezen die dien beide mijn m'n jouw je uw zijn z'n haar ons
    onze hun
    """.split()
INDEFINITE_PRONOUNS = """
    another any anybody anyone anything few many more much nobody none nothing one some somebody
    someone something what whatever who whoever whom
    een iemand iets men niemand niets niks sommige veel wat weinig wie
    """.split()
PARTICIPANT_PRONOUNS = """
    i me my mine myself we us our ours ourselves you your yours yourself yourselves u ya thou thee
    ik mij mijn mezelf wij ons onze jij je jou jouw jullie gij ge uw
    """.split()
# "They" and "ze" more often stand for people than for things.
ANIMATE_PRONOUNS = (
    PARTICIPANT_PRONOUNS
    + """
    he him his himself she her hers herself they them their theirs themselves em 'em who whom whose
    whoever anybody anyone everybody everyone nobody somebody someone
    hij hem zijn zij ze haar hen hun men wie iemand niemand iedereen ieder elkaar elkander
    """.split()
)
INANIMATE_PRONOUNS = """
    it its itself this that what whatever which there anything everything nothing something
    het 't dit dat wat iets niets niks alles hetgeen hetwelk er
    """.split()
# WordNet files these under groups, or has as many senses for things.
PEOPLE = """
    people person man woman child kid boy girl guy baby folk friend family parent mother father
    mens mensch man vrouw jongen meisje heer moeder vader lieden
    """.split()
WH_WORDS = "how what whatever when where whether which whichever who whoever whom whose why".split()

# Verbs that take both datives. "Take" and "get" are left out: the to-phrase of either is nearly
# always a place, and "get me a drink" alternates with "for".
DATIVE_VERBS = tuple(
    """
    accord advance afford allocate allot assign award bequeath bring cable cause cede concede deal
    deliver deny e-mail email extend fax feed fling flip forward give grant guarantee hand issue
    kick lease leave lend loan mail offer owe pass pay phone pledge post preach promise provide
    quote read refund relay rent repay resell sell send serve ship show sing slip supply teach tell
    text throw toss wire write
    """.split()
)
# Each verb's themes with which it has one construction only: "give rise to", "give it a try".
DATIVE_IDIOMS = {
    "give": """
        birth rise vent voice way
        benefit break buzz call creep creeps go headache hell holler look ring shot shout try whirl
        yell
        """,
    "pay": "attention heed homage mind service tribute",
    "bring": "end halt",
    "lend": "itself themselves",
    "tell": "what",
}
PLACES = """
    address airport area bathroom bed bedroom building city college country door floor ground home
    hospital hotel house jail kitchen location place prison room school side site station table
    town website
    """.split()

# Adverbs that serve as particles, which treebanks and parsers often attach as modifiers.
ADVERBIAL_PARTICLES = "along apart around aside away back down in off on out over up".split()
# Each verb's objects with which the particle has one place only.
PARTICLE_IDIOMS = {
    "give": "hope",
    "put": "fight foot resistance",
    "make": "mind",
    "take": "arm residence",
    "keep": "work",
}

# With "of", these nouns measure or classify what follows, and it does not possess them.
QUANTITY_NOUNS = """
    amount array batch bit board bulk bunch cent collection couple cup dozen equivalent first flood
    form group half handful host hundred influx kind lack last list load lot majority million
    number one pair part percent percentage piece pile pint plenty portion proportion quarter range
    remainder rest sequence series set sort stream sum thousand ton total type variety wave
    """.split()
# With "of", these nouns are named by what follows: "the city of Rome".
NAMED_NOUNS = """
    age city continent county day emirate island kingdom month name position province republic
    state theory title town village
    """.split()
# With "of", these nouns have what follows as their content, or as an object that they do not
# affect: "the risk of a flood" is not "a flood's risk", nor "the fear of God" "God's fear".
CONTENT_NOUNS = """
    chance concept danger fact hope idea issue likelihood matter notion possibility probability
    problem process promise prospect question risk sense subject task threat topic
    avoidance enjoyment fear knowledge love memory pursuit sight study thought use vision
    """.split()
# Nouns that refer to one person or time without a determiner: "Mom's car", "last year's prices".
NAME_LIKE_NOUNS = """
    aunt dad daddy father god grandma grandpa mama mom mommy mother mum mummy uncle
    month night today tomorrow tonight week year yesterday
    """.split()
# Nouns of complex prepositions and other set phrases: "in the middle of", "for God's sake".
RELATIONAL_NOUNS = """
    absence back basis beginning bottom brink case center centre context course east edge end eve
    event expense face forefront front heart height helm light middle midst north outside presence
    purpose sake side sideline south spirit start time top turn verge wake way west worth
    """.split()

# Parsers often leave an inflected form as the lemma.
DOEN = "doen doe doet deed deedt deden".split()
LATEN = "laten laat liet lieten".split()
PARTICLES = """
    aan achter af bij binnen buiten door heen in langs los mede mee na neder neer om omhoog onder op
    open over rond samen stil tegen terug toe uit vast voor voorbij voort weg
    """.split()
OBJECT_PRONOUNS = "mij me je jou u hem ze haar ons hen hun".split()
# With these, "door" marks a path and not a causee: "hij liet zijn blik door de kamer gaan".
MOTION_VERBS = """
    dringen dwalen gaan glijden klinken komen loopen lopen rijden rollen spelen stroomen stromen
    varen vliegen vloeien weerklinken
    """.split()
# With these, a lone object is what is seen or heard, and not who sees or hears it.
PERCEPTION_VERBS = "bemerken blijken gevoelen hooren horen kennen merken voelen weten zien".split()
# With these, it is the object that does the causing: "zij dwong hem het te laten zien".
OBJECT_CONTROL_VERBS = """
    bevelen bidden dwingen gebieden gelasten noodzaken raden smeeken smeken verplichten verzoeken
    vragen
    """.split()
