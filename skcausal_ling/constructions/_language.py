"""What the function words of a text tell about its language."""

from collections import Counter

import numpy as np

from skcausal_ling.constructions._labels import LabelTest
from skcausal_ling.corpus import Chunk

# Frequent words of each language that few other languages have.
_TELLTALES = {
    "en": "the and she you it his that with they this him them 's of my are have",
    "nl": "het een zij hij niet ik van zijn haar hem voor wij jij maar naar ook",
}
_TESTS = {
    **{code: LabelTest.for_node("form", words.split()) for code, words in _TELLTALES.items()},
    "marked": LabelTest.for_node("feature", ["Definite=Def", "Definite=Ind"]),
}
# Running text has three times these shares or more, and a few foreign quotations have less.
_MIN_TELLTALES = 0.03
_MIN_MARKED = 0.01


class Language:
    """Evidence about a language, gathered from any number of chunks."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def read(self, chunk: Chunk) -> None:
        self._counts["words"] += len(chunk)
        for name, test in _TESTS.items():
            passing = test.in_column(chunk[test.column])
            if name == "marked":  # Slavic treebanks use the feature for adjectives.
                passing &= chunk["upos"].isin(["DET", "NOUN"])
            self._counts[name] += int(np.count_nonzero(passing))

    @property
    def code(self) -> str | None:
        """The language if it is English ("en") or Dutch ("nl")."""
        likeliest = max(_TELLTALES, key=self._counts.__getitem__)
        return likeliest if self._share(likeliest) > _MIN_TELLTALES else None

    @property
    def has_articles(self) -> bool:
        """Whether a noun with no mark of definiteness is thereby indefinite."""
        return self.code is not None or self._share("marked") > _MIN_MARKED

    def _share(self, name: str) -> float:
        return self._counts[name] / max(self._counts["words"], 1)
