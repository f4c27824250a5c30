import pytest

from skcausal_ling import find_causatives
from tests.constructions.trees import rows, treebank

pytestmark = pytest.mark.filterwarnings("ignore:No occurrence")
COLUMNS = ("construction", "causer", "causee", "verb")
HIJ_LIET = "hij:PRON:2:nsubj liet/laten:VERB:0:root "
UD = {
    **{
        relation: (
            f"{HIJ_LIET} pen:NOUN:2:obj vallen:VERB:2:{relation}+inf",
            ("laten", "hij", "pen", "vallen"),
        )
        for relation in ("xcomp", "ccomp", "compound:prt")
    },
    "no causee": (
        f"{HIJ_LIET} huis:NOUN:4:obj bouwen:VERB:2:xcomp+inf",
        ("laten", "hij", None, "bouwen"),
    ),
    "causer through xcomp and conj": (
        "wind:NOUN:2:nsubj kwam:VERB:0:root en:CCONJ:4:cc begon:VERB:2:conj haar:PRON:7:obj "
        "te:ADP:7:mark doen:VERB:4:xcomp+inf rillen:VERB:7:xcomp+inf",
        ("doen", "wind", "haar", "rillen"),
    ),
    "object control": (
        "zij:PRON:2:nsubj dwong/dwingen:VERB:0:root hem:PRON:2:obj te:ADP:5:mark "
        "laten:VERB:2:xcomp+inf bouwen:VERB:5:xcomp+inf",
        ("laten", "hem", None, "bouwen"),
    ),
    "a name, and a lemma left inflected": (
        "Van:PROPN:3:nsubj Hecke:PROPN:1:flat deed:VERB:0:root lachen:VERB:3:xcomp+inf",
        ("doen", "Van Hecke", None, "lachen"),
    ),
    "door": (
        f"{HIJ_LIET} het:PRON:6:obj door:ADP:5:case smid:NOUN:6:obl maken:VERB:2:xcomp+inf",
        ("laten", "hij", "smid", "maken"),
    ),
    "door as a path": (
        f"{HIJ_LIET} blik:NOUN:2:obj door:ADP:5:case zaal:NOUN:6:obl gaan:VERB:2:xcomp+inf",
        ("laten", "hij", "blik", "gaan"),
    ),
    "what is seen": (
        f"{HIJ_LIET} boek:NOUN:2:obj zien:VERB:2:compound:prt+inf",
        ("laten", "hij", None, "zien"),
    ),
    "who sees": (
        f"{HIJ_LIET} boek:NOUN:2:obj aan:ADP:5:case kind:NOUN:2:obl zien:VERB:2:compound:prt+inf",
        ("laten", "hij", "kind", "zien"),
    ),
    **{
        f"particle and {lemma}": (
            f"{HIJ_LIET} vol:ADJ:5:advmod weg:ADV:5:compound:prt lopen/{lemma}:VERB:2:xcomp+inf",
            ("laten", "hij", None, whole),
        )
        for lemma, whole in [("lopen", "weglopen"), ("weg_lopen", "weg_lopen")]
    },
    "imperative": (
        "laat/laten:VERB:0:root hem:PRON:1:obj staan:VERB:1:xcomp+inf",
        ("laten", None, "hem", "staan"),
    ),
}


@pytest.mark.parametrize(("sentence", "expected"), UD.values(), ids=UD)
def test_ud(sentence, expected):
    assert rows(find_causatives(treebank(sentence)), *COLUMNS) == [expected]


@pytest.mark.parametrize(
    "sentence",
    [
        f"{HIJ_LIET} zich:PRON:2:obj niet:ADV:5:advmod vallen:VERB:2:xcomp+inf",
        "ik:PRON:2:nsubj laat/laten:VERB:0:root me:PRON:2:obj niet:ADV:2:advmod "
        "vallen:VERB:2:xcomp+inf",
    ],
)
def test_flags(sentence):
    table = find_causatives(treebank(sentence))
    assert rows(table, "causee", "reflexive", "negated") == [(None, True, True)]


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("laat/laten:VERB:0:root staan:VERB:1:fixed+inf huis:NOUN:1:obj", "laat staan"),
        (
            "hij:PRON:2:nsubj doet/doen:VERB:0:root alsof:SCONJ:5:mark zij:PRON:5:nsubj "
            "slapen:VERB:2:ccomp+inf",
            "doen alsof",
        ),
        (f"{HIJ_LIET} te:ADP:4:mark wensen:VERB:2:xcomp+inf", "infinitive is not bare"),
        ("maar:CCONJ:2:cc laten:VERB:0:root we:PRON:2:nsubj gaan:VERB:2:xcomp+inf", "hortative"),
    ],
)
def test_decoys(sentence, reason):
    assert find_causatives(treebank(sentence)).empty
    assert find_causatives(treebank(sentence), near_misses=True)["reason"].tolist() == [reason]


def alpino_word(position, relation, word, postag, extra=""):
    form, _, lemma = word.partition("/")
    return (
        f'<node rel="{relation}" begin="{position}" end="{position + 1}" word="{form}" '
        f'lemma="{lemma or form}" postag="{postag}" {extra}/>'
    )


def test_both_schemes_give_the_same_row(tmp_path):
    """*De druppel die Jan en Piet wil doen schrikken*: an antecedent, shared down a verb chain."""
    ud = treebank(
        "de:DET:2:det druppel:NOUN:0:root die:PRON:8:nsubj+PronType=Rel Jan:PROPN:8:obj "
        "en:CCONJ:6:cc Piet:PROPN:4:conj wil:AUX:8:aux doen:VERB:2:acl:relcl+inf "
        "schrikken:VERB:8:xcomp+inf"
    )
    name, infinitive, w = "N(eigen,ev,basis,zijd,stan)", "WW(inf,vrij,zonder)", alpino_word
    (tmp_path / "1.xml").write_text(
        f"""<alpino_ds><node rel="top" cat="top"><node rel="--" cat="np">
        {w(0, "det", "de", "LID(bep,stan,rest)")} {w(1, "hd", "druppel", "N(soort,ev)")}
        <node rel="mod" cat="rel"> {w(2, "rhd", "die", "VNW(betr,pron)", 'index="1"')}
          <node rel="body" cat="ssub"> <node rel="su" index="1"/> {w(6, "hd", "wil", "WW(pv)")}
            <node rel="vc" cat="inf"> <node rel="su" index="1"/> {w(7, "hd", "doen", infinitive)}
              <node rel="obj1" cat="conj" index="2"> {w(3, "cnj", "Jan", name)}
                {w(4, "crd", "en", "VG(neven)")} {w(5, "cnj", "Piet", name)} </node>
              <node rel="vc" cat="inf"> <node rel="su" index="2"/>
                {w(8, "hd", "schrikken", infinitive)}
        </node></node></node></node></node></node></alpino_ds>"""
    )
    expected = ("doen", "druppel", "Jan", "schrikken", "de druppel", True, "Jan en Piet", True)
    described = ("causer_phrase", "causer_definite", "causee_phrase", "causee_definite")
    for corpus in (ud, tmp_path):
        assert rows(find_causatives(corpus), *COLUMNS, *described) == [expected]


def test_real_treebank(data_dir):
    table = find_causatives(data_dir / "corpora/nl_ud/nl_alpino-ud-dev.conllu.gz")
    assert table["construction"].value_counts().to_dict() == {"laten": 13, "doen": 3}
    assert ("doen", "druppel", "emmer", "over_lopen") in rows(table, *COLUMNS)
