"""The paper's whole job: from one CoNLL-U file to all 18 count matrices, on two cores.

Only the large size has the paper's 380 million words; it needs 30 GB of disk (see
``large_corpus``). The usual size is a tenth of that.
"""

import shutil

from tests.benchmarks import large_corpus
from tests.benchmarks.bench_corpus import ours
from tests.benchmarks.harness import Row

WORDS = {"small": 3_800_000, "usual": 38_000_000, "large": 380_000_000}
JOB = """
result = 0
for pos in ("NOUN", "VERB"):
    for context in paper_contexts(classes, pos).values():
        counts = CooccurrenceVectorizer(corpus, context, pos=pos).fit()
        result = max(result, len(counts.words_))
"""


def run(sizes):
    setup = "from skcausal_ling.contexts import paper_contexts\n"
    setup += f"classes = {str(large_corpus.noun_classes())!r}"
    for size in sizes:
        timing = ours(large_corpus.one_file(WORDS[size]), JOB, setup, n_jobs=2)
        shutil.rmtree(large_corpus.scratch() / "cache")
        note = f"{timing.result:,} nouns with counts; {timing.cpu_seconds:.0f} CPU s"
        job = f"{WORDS[size]:,} words, file to 18 matrices"
        yield Row(job, "n_jobs=2", size, timing, note=note)
