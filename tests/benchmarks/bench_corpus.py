"""Reading, searching and counting, beside conllu, treesearch-ud and quanteda's ``fcm``.

The usual input is 1.9 million words of real novels; the others are generated. On the large one
conllu is not run: its time is the usual one, scaled by the number of words. treesearch-ud needs
Python 3.12 as the peers' interpreter. One part alone is run with its name and size:

    python -m tests.benchmarks.bench_corpus two_cores large
"""

import shutil
import sys
from dataclasses import replace
from functools import cache

from skcausal_ling import Corpus
from tests.benchmarks import large_corpus
from tests.benchmarks.harness import Row, data_dir, peer_python, time_python, time_r

GENERATED_WORDS = {"small": 200_000, "large": 20_000_000}
NOVELS_WORDS = 1_940_749
N_CONTEXTS = 8000
WINDOW = f"Window(5), stop_words=[], max_features={N_CONTEXTS}"
FROM_CACHE = {
    "Window 5": WINDOW,
    "Window 5, verbs, default settings": "Window(5), pos='VERB'",
    "Dependencies, all words": "Dependencies()",
    "Dependencies, rVrel": "'rVrel', pos='VERB'",
    "Frames, 23syn": "'23syn', pos='VERB'",
    "Frames, 23richsubcat": "'23richsubcat', pos='VERB', noun_classes=classes",
}


def source(size):
    if size == "usual":
        return large_corpus.novels()
    return large_corpus.one_file(GENERATED_WORDS[size])


def token_lists(size):
    """A file with a sentence a line, and a tab between lower-case lemmas."""

    def make(draft):
        with draft.open("w", encoding="utf-8") as file:
            for chunk in Corpus(source(size), cache=False).chunks():
                words = chunk["lemma"].lower().strings().tolist()
                bounds = zip(chunk.starts[:-1], chunk.starts[1:], strict=True)
                file.writelines("\t".join(words[start:end]) + "\n" for start, end in bounds)

    return large_corpus.reused(f"{source(size).stem}.tokens", make)


def ours(path, job, setup="", n_jobs=1, cold=True):
    """Time a job on ``corpus``, with an empty cache or one that holds only the parsed corpus."""
    folder = large_corpus.scratch() / "cache"
    if cold:
        shutil.rmtree(folder, ignore_errors=True)
    for counts in folder.glob("*.counts"):
        counts.unlink()
    prelude = f"""
import warnings; warnings.simplefilter("ignore")
from skcausal_ling import CooccurrenceVectorizer, Corpus, Dependencies, Window
corpus = Corpus({str(path)!r}, cache={str(folder)!r}, n_jobs={n_jobs})
"""
    return time_python(prelude + setup, job)


@cache
def conllu_time(size):
    if size == "large":
        usual, scale = conllu_time("usual"), GENERATED_WORDS[size] / NOVELS_WORDS
        return replace(usual, seconds=usual.seconds * scale, cpu_seconds=usual.cpu_seconds * scale)
    job = f"for _ in conllu.parse_incr(open({str(source(size))!r}, encoding='utf-8')): pass"
    return time_python("import conllu", job, peer_python())


def quanteda_times(size):
    """Time quanteda from token lists, and its last step alone: ``fcm`` on encoded tokens."""
    setup = f"""
        library(quanteda); quanteda_options(threads = 1)
        lists <- readLines({str(token_lists(size))!r}, encoding = "UTF-8")
        lists <- strsplit(lists, intToUtf8(9), fixed = TRUE)
    """
    job = f"""
        x <- as.tokens(lists)
        top <- names(topfeatures(dfm(x, tolower = FALSE), {N_CONTEXTS}))
        x <- tokens_keep(x, top, valuetype = "fixed", case_insensitive = FALSE, padding = TRUE)
        t <- system.time(fcm(x, context = "window", window = 5))
        result <- c(t[3], t[1] + t[2])
    """
    whole = time_r(setup, job)
    return whole, replace(whole, seconds=whole.result[0], cpu_seconds=whole.result[1])


def against(job, interface, size, timing, name, peer):
    note = "peer's time scaled" if (size, name) == ("large", "conllu") else ""
    return Row(job, interface, size, timing, name, peer, True, note)


def per_core(size):
    path, conllu, (from_lists, fcm) = source(size), conllu_time(size), quanteda_times(size)
    load = f"lists = [line[:-1].split('\\t') for line in open({str(token_lists(size))!r})]"
    job = (
        f"CooccurrenceVectorizer(Corpus.from_sentences(lists, cache=corpus.cache), {WINDOW}).fit()"
    )
    timing = ours(path, job, load)
    yield against("Window 5 from token lists", "estimator", size, timing, "quanteda", from_lists)
    yield against("Read CoNLL-U", "Corpus", size, ours(path, "corpus.n_words"), "conllu", conllu)
    real = data_dir() / "lexicons/nl_noun_classes.tsv"
    classes = f"classes = {str(real if size == 'usual' else large_corpus.noun_classes())!r}"
    for name, arguments in FROM_CACHE.items():
        job = f"CooccurrenceVectorizer(corpus, {arguments}).fit()"
        timing = ours(path, job, classes, cold=False)
        yield against(f"{name}, cached corpus", "estimator", size, timing, "fcm", fcm)


def one_pattern(size):
    """Verbs with an object and an indirect object, from a file that was never read before."""
    path = source(size)
    query = 'MATCH { V [upos="VERB"]; O []; I []; V -[obj]-> O; V -[iobj]-> I; }'
    job = f"result = sum(1 for _ in treesearch.search({str(path)!r}, {query!r}))"
    peer = time_python("import treesearch", job, peer_python())
    setup = """
from skcausal_ling.constructions import Node, find_occurrences
objects = [Node("o", relation="obj"), Node("i", relation="iobj")]
"""
    job = "find_occurrences(corpus, {'x': Node('v', tag='VERB', dependents=objects)})"
    timing = ours(path, job, setup)
    yield against("One pattern, first run", "function", size, timing, "treesearch-ud", peer)


def parsing(size="usual"):
    """``parse`` beside the model's own ``pipe`` on the same paragraphs, both with it loaded."""
    setup = f"""
import shutil, spacy
from skcausal_ling.corpus import parse
from xml.etree import ElementTree
path = {str(data_dir() / "formats/eltec_plain.xml")!r}
output = {str(large_corpus.scratch() / "parsed")!r}
shutil.rmtree(output, ignore_errors=True)
nlp = spacy.load("en_core_web_sm")
paragraphs = ElementTree.parse(path).iterfind("{{*}}text//{{*}}p")
texts = [" ".join("".join(p.itertext()).split()) for p in paragraphs]
"""
    peer = time_python("import pandas" + setup, "list(nlp.pipe(texts))")
    timing = time_python("import pandas" + setup, "parse(path, nlp, output)")
    yield against("Parse a novel from TEI", "function", size, timing, "spaCy alone", peer)


def two_cores(size):
    jobs = {
        "Read one file": ("corpus.n_words", True),
        "Window 5, cached corpus": (f"CooccurrenceVectorizer(corpus, {WINDOW}).fit()", False),
        "Dependencies, cached corpus": (
            "CooccurrenceVectorizer(corpus, Dependencies()).fit()",
            False,
        ),
        "Frames, cached corpus": ("CooccurrenceVectorizer(corpus, '23syn').fit()", False),
    }
    for name, (job, cold) in jobs.items():
        one, two = (ours(source(size), job, n_jobs=n_jobs, cold=cold) for n_jobs in (1, 2))
        yield Row(name, "n_jobs=2", size, two, "n_jobs=1", one)


def grid_search():
    """From compressed files to a finished search, in which each context is counted only once."""
    setup = """
import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from skcausal_ling import PMIWeighter
counts = CooccurrenceVectorizer(corpus, pos="VERB")
model = make_pipeline(counts, PMIWeighter(), RidgeClassifier())
grid = {"cooccurrencevectorizer__context": ["BOW4", "rVrel", "23syn"]}
"""
    job = """
verbs = counts.frequencies().index[:200].tolist()
GridSearchCV(model, grid, cv=5).fit(verbs, np.arange(200) % 2)
"""
    timing = ours(data_dir() / "corpora/nl_novels", job, setup)
    return Row("Files to 3 contexts x 5 folds", "grid search", "usual", timing)


def run(sizes):
    for size in sizes:
        yield from per_core(size)
        yield from one_pattern(size)
    if "usual" in sizes:
        yield grid_search()
        yield from parsing()
        timing = ours(data_dir() / "corpora/nl_alpino_cdb.zip", "corpus.n_words")
        yield Row("Read Alpino XML", "Corpus", "usual", timing, note="140,778 words in a zip")
    if "large" in sizes:
        yield from two_cores("large")
        timing = ours(large_corpus.many_files(GENERATED_WORDS["large"], 100_000), "corpus.n_words")
        yield Row("Read 100,000 small files", "Corpus", "large", timing)
    shutil.rmtree(large_corpus.scratch() / "cache", ignore_errors=True)


if __name__ == "__main__":
    for row in globals()[sys.argv[1]](sys.argv[2]):
        own, peer = (t.cpu_seconds if row.per_core else t.seconds for t in (row.ours, row.peer))
        print(f"{row.job}: {own:.2f} s; {row.peer_name} {peer:.2f} s; {row.ratio:.2f}x", flush=True)
