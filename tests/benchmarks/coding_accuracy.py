"""Agreement of Annotator's rules with the entity marks of UD English GUM.

python -m tests.benchmarks.coding_accuracy [--part development]

Every noun, name and pronoun that is an argument and heads a marked mention is coded twice: by the
marks, and by the rules on the same trees without their marks. The rules were developed on every
other document, and the default part is the rest.
"""

import argparse
import gzip
import re

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

from skcausal_ling import Corpus
from skcausal_ling.constructions import Annotator, Node, find_occurrences
from tests.benchmarks.harness import data_dir

ARGUMENTS = ["nsubj", "nsubj:pass", "obj", "iobj", "obl", "obl:agent", "nmod", "nmod:poss"]
PATTERN = {"argument": Node("it", tag=["NOUN", "PROPN", "PRON"], relation=ARGUMENTS)}


def gold(text):
    """Read the marks plainly: the kind and status of the shortest mention that each word heads."""
    records = {}
    for block in text.strip().split("\n\n"):
        sent_id = re.search(r"# sent_id = (.*)", block)[1]
        words = [line.split("\t") for line in block.split("\n") if re.match(r"\d+\t", line)]
        opened = []
        for word in words:
            mark = re.search(r"Entity=([^|]*)", word[9])
            for opening, closing in re.findall(r"\(([^()]+)|(\))", mark[1] if mark else ""):
                if opening:
                    opened.append((int(word[0]), opening.split("-")))
                elif closing and opened:
                    (first, fields), last = opened.pop(), int(word[0])
                    for head in words[first - 1 : last]:
                        if not first <= int(head[6]) <= last:
                            is_animate = fields[1] in ("person", "animal")
                            values = is_animate, fields[2].startswith("giv")
                            records.setdefault((sent_id, int(head[0])), values)
    return pd.DataFrame(records.values(), pd.MultiIndex.from_tuples(records), ["animate", "given"])


def coded(text, **options):
    corpus = Corpus.from_string(text)
    table = find_occurrences(corpus, PATTERN, phrases=["it"])
    annotator = Annotator(corpus, features=["animate", "given"], priming=None, **options)
    return annotator.fit_transform(table).set_index(["sent_id", "position"])


def print_agreement(name, table, truth):
    table = table[table.index.isin(truth.index)]
    cells = []
    for feature in ("animate", "given"):
        ours, theirs = table[f"it_{feature}"], truth[feature].reindex(table.index)
        for rows in (np.ones(len(table), bool), ~table["it_pronominal"]):
            cells.append(f"{cohen_kappa_score(ours[rows].fillna(False), theirs[rows]):.2f}")
    missing = table["it_animate"].isna().mean()
    print(f"| {name} | {len(table):,} | {' | '.join(cells)} | {missing:.1%} |")


def texts(part):
    paths = sorted((data_dir() / "corpora/en_gum").iterdir())[part != "development" :: 2]
    marked = "".join(gzip.decompress(path.read_bytes()).decode() for path in paths)
    return marked, re.sub(r"Entity=[^|\n]*", "Unmarked=Yes", marked)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["development", "test"], default="test")
    marked, unmarked = texts(parser.parse_args().part)
    truth = gold(marked)
    print("Cohen's kappa; missing counts as inanimate.")
    print("| Coded by | Rows | Animate | Nouns and names | Given | Nouns and names | Missing |")
    print_agreement("The marks", coded(marked), truth)
    print_agreement("Rules and WordNet", coded(unmarked), truth)
    print_agreement("Rules alone", coded(unmarked, lexicon=False), truth)
