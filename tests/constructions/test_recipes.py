"""The genitive, particle and that/zero recipes, and what all recipes have in common."""

import subprocess
import sys

import pytest

from skcausal_ling.constructions import find_complementizers, get_recipe, recipe_names
from tests.constructions.rewritings import PAIRS
from tests.constructions.trees import rows, treebank

pytestmark = pytest.mark.filterwarnings("ignore:No occurrence")
OF = "the:DET:2:det {}:NOUN:0:root of:ADP:4:case {}:2:nmod"
PICK, THINK = "pick:VERB:0:root ", "think:VERB:0:root "
LEFT_OUT = {
    "genitive": {
        OF.format("dog", "him:PRON"): "possessor is no noun",
        OF.format("dog", "Ann:PROPN").replace("the", "a"): "possessum without 'the'",
        OF.format("dog", "Ann:PROPN") + " 's:PART:4:case": "double genitive",
        OF.format("rest", "Rome:PROPN"): "quantity or kind",
        OF.format("city", "Rome:PROPN"): "apposition",
        OF.format("12th", "July:PROPN"): "date",
        OF.format("fear", "God:PROPN"): "content or object",
        OF.format("price", "bread:NOUN"): "possessor does not refer",
        OF.format("middle", "Rome:PROPN") + " in:ADP:2:case": "set phrase",
        "a:DET:4:det driver:NOUN:4:nmod:poss 's:PART:2:case seat:NOUN:0:root": "classifying",
        "Jo:PROPN:3:nmod:poss 's:PART:1:case Diner:PROPN:0:root": "name or title",
        "Jo:PROPN:3:nmod:poss 's:PART:1:case map:NOUN:0:root of:ADP:5:case Rome:PROPN:3:nmod": (
            "second of-phrase"
        ),
    },
    "particle": {
        PICK + "it:PRON:1:obj up:ADP:1:compound:prt": "object is a personal pronoun",
        PICK + "Jo:PROPN:1:obj right:ADV:4:advmod up:ADV:1:advmod": "particle has dependents",
        "what:PRON:2:obj pick:VERB:0:root up:ADP:2:compound:prt": (
            "object or particle before the verb"
        ),
        "give:VERB:0:root up:ADP:1:compound:prt hope:NOUN:1:obj": "idiom",
    },
    "complementizer": {
        THINK + "if:SCONJ:4:mark he:PRON:4:nsubj left:VERB:1:ccomp": "other conjunction",
        THINK + "how:ADV:3:advmod far:ADV:5:advmod he:PRON:5:nsubj ran:VERB:1:ccomp": "question",
        THINK + ",:PUNCT:1:punct he:PRON:4:nsubj left:VERB:1:ccomp": "direct speech or aside",
        THINK + "he:PRON:3:nsubj go:VERB:1:ccomp+inf": "not finite",
        THINK + "left:VERB:1:ccomp": "no subject",
        "he:PRON:2:nsubj left:VERB:3:ccomp think:VERB:0:root": "clause before the verb",
    },
    "dative": {
        "give:VERB:0:root rise:NOUN:1:obj to:ADP:4:case doubt:NOUN:1:obl": "idiom",
        "show:VERB:0:root me:PRON:1:iobj what:PRON:1:obj grew:VERB:3:acl:relcl": (
            "theme is a clause"
        ),
    },
}


@pytest.mark.parametrize(
    ("name", "sentence", "reason"),
    [(name, *case) for name, cases in LEFT_OUT.items() for case in cases.items()],
)
def test_what_does_not_alternate_is_left_out_with_its_reason(name, sentence, reason):
    find, corpus = get_recipe(name).find, treebank(sentence)
    assert find(corpus).empty
    assert find(corpus, near_misses=True)["reason"].tolist() == [reason]


def test_a_clause_leaves_out_that_and_its_subject():
    table = find_complementizers(PAIRS["complementizer"][0][0])
    columns = "matrix_subject", "subject_phrase", "clause_phrase", "clause_length"
    assert rows(table, *columns) == [("i", "the dog", "is old", 2)]


@pytest.mark.parametrize("name", recipe_names())
def test_every_slot_has_a_position_and_its_values(name):
    recipe = get_recipe(name)
    asked = [f"{slot}.form" for slot in recipe.slots]
    (row,) = recipe.find(PAIRS[name][0][0], columns=asked).to_dict("records")
    words = row["text"].replace("[", "").replace("]", "").split()
    for slot in recipe.slots:
        assert words[row[f"{slot}_position"] - 1] == row[f"{slot}_form"]


def test_an_unknown_recipe_or_column():
    with pytest.raises(ValueError, match="choose from causative, complementizer"):
        get_recipe("passive")
    with pytest.raises(ValueError, match="columns names 'Numbr', which is in no word's"):
        get_recipe("dative").find(PAIRS["dative"][0][0], columns=["theme.Numbr"])


def test_listing_recipes_imports_nothing_heavy():
    code = "import sys, skcausal_ling.constructions as c; c.recipe_names(); print(*sys.modules)"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


@pytest.mark.parametrize(
    ("name", "path", "ids"),
    [
        (
            "dative",
            "en_ewt/weblog.conllu.gz",
            ["r0c060571307553d5", "r09f5167bbc1c385e", "rc55072359b8fb25c"],
        ),
        ("causative", "nl_ud", ["r4857fee3da5a5a33", "r6ee4376cfe0f46ff", "r3651c39980df9588"]),
    ],
)
def test_rows_keep_the_ids_of_the_first_release(data_dir, name, path, ids):
    table = get_recipe(name).find(data_dir / "corpora" / path)
    assert set(ids) <= set(table["row_id"])
