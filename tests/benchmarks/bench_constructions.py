"""Finding constructions, beside spaCy's DependencyMatcher.

Both start from a corpus that is already read: ours from its cache on disk, spaCy from Docs in
memory. spaCy only lists the matches of the plain pattern; we also build the table. Coding
the table has no peer, and is set beside the search.
"""

import shutil
from tempfile import TemporaryDirectory

from tests.benchmarks.harness import Row, data_dir, time_python

# Each job's files in the small size, and in the others. The large size has ten copies.
FILES = {
    "datives": ("en_ewt/*", "en_*/*"),
    "causatives": ("nl_novels/couperus*", "nl_novels/*"),
}
OURS = """
from skcausal_ling import Corpus
from skcausal_ling.constructions import DATIVE_VERBS, Node, find_occurrences
from skcausal_ling.constructions import find_causatives, find_datives
folder, cache, copies = {folder!r}, {cache!r}, {copies}
corpus = Corpus(folder, cache=cache, n_jobs=1)
corpus.n_words

theme, to = Node("theme", relation="obj"), Node(relation="case", lemma="to")
recipients = dict(
    DO=Node("recipient", relation="iobj"), PD=Node("recipient", relation="obl", dependents=[to])
)
datives = {{
    label: Node("verb", lemma=DATIVE_VERBS, dependents=[theme, recipient])
    for label, recipient in recipients.items()
}}
verb = Node("verb", relation=["xcomp", "ccomp", "compound:prt"], feature="VerbForm=Inf")
causatives = {{label: Node(lemma=label, dependents=[verb]) for label in ("doen", "laten")}}
"""
PEER = """
import numpy as np
from spacy.matcher import DependencyMatcher
from spacy.tokens import Doc
from spacy.vocab import Vocab

vocab, docs = Vocab(), []
for chunk in Corpus(folder + "/0-*", cache=cache).chunks():
    columns = [chunk[name].strings() for name in ("form", "lemma", "deprel", "feats")]
    heads = np.where(chunk.head < 0, np.arange(len(chunk)), chunk.head)
    cuts = [*chunk.starts[:-1:50], len(chunk)]
    for start, stop in zip(cuts, cuts[1:]):
        words, lemmas, deps, morphs = (column[start:stop].tolist() for column in columns)
        lemmas = [lemma.lower() for lemma in lemmas]
        tree = (heads[start:stop] - start).tolist()
        docs.append(Doc(vocab, words, lemmas=lemmas, deps=deps, morphs=morphs, heads=tree))
docs *= copies

def top(lemmas):
    return dict(RIGHT_ID="top", RIGHT_ATTRS=dict(LEMMA=dict(IN=list(lemmas))))

def below(head, name, **attributes):
    return dict(LEFT_ID=head, REL_OP=">", RIGHT_ID=name, RIGHT_ATTRS=attributes)

transitive = [top(DATIVE_VERBS), below("top", "theme", DEP="obj")]
to = below("recipient", "to", DEP="case", LEMMA="to")
infinitive = dict(DEP=dict(IN=list(verb.relation)), MORPH=dict(IS_SUPERSET=["VerbForm=Inf"]))
datives, causatives = DependencyMatcher(vocab), DependencyMatcher(vocab)
datives.add("DO", [[*transitive, below("top", "recipient", DEP="iobj")]])
datives.add("PD", [[*transitive, below("top", "recipient", DEP="obl"), to]])
causatives.add("both", [[top(["doen", "laten"]), below("top", "verb", **infinitive)]])
"""


def run(sizes):
    for size in sizes:
        copies = 10 if size == "large" else 1
        for job, (few, many) in FILES.items():
            with TemporaryDirectory() as folder, TemporaryDirectory() as cache:
                for path in (data_dir() / "corpora").glob(few if size == "small" else many):
                    for copy in range(copies):
                        shutil.copy(path, f"{folder}/{copy}-{path.name}")
                yield from compare(
                    job, size, OURS.format(folder=folder, cache=cache, copies=copies)
                )


def compare(job, size, setup):
    count_tops = f"result = sum(len({{words[0] for _, words in {job}(doc)}}) for doc in docs)"
    peer = time_python(setup + PEER, count_tops)
    same = time_python(setup, f"result = len(find_occurrences(corpus, {job}))")
    assert same.result == peer.result, (same.result, peer.result)
    recipe = time_python(setup, f"find_{job}(corpus)")
    for interface, ours, note in [
        ("find_occurrences", same, f"the same pattern and the same {same.result:,} matches"),
        (f"find_{job}", recipe, "the whole recipe against the plain pattern"),
    ]:
        yield Row(
            f"Find {job}",
            interface,
            size,
            ours,
            "spaCy DependencyMatcher",
            peer,
            per_core=True,
            note=note,
        )
    annotator = "from skcausal_ling import Annotator\n"
    # The lexicon is read once in a process, so a tiny run comes first.
    annotator += f"Annotator(corpus).fit_transform(find_{job}(corpus)[:20])\n"
    warm = time_python(setup + annotator, f"find_{job}(corpus)")
    coded = time_python(setup + annotator, f"Annotator(corpus).fit_transform(find_{job}(corpus))")
    yield Row(
        f"Find and code {job}",
        "Annotator",
        size,
        coded,
        "our search alone",
        warm,
        per_core=True,
        note=f"from the cache; peak memory {coded.peak_mb:.0f} MB",
    )
