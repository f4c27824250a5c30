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
PLACES = """
    address airport area bathroom bed bedroom building city college country door floor ground home
    hospital hotel house jail kitchen location place prison room school side site station table
    town website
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
