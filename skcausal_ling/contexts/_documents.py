"""Documents as contexts."""

from collections.abc import Collection, Iterator

import numpy as np

from skcausal_ling.contexts._base import Context, Pairs, Tokens
from skcausal_ling.corpus import Index


class Documents(Context):
    """The document in which the target stands, which gives a word-by-document matrix.

    Parameters
    ----------
    by : str, default="document"
        The metadata field that tells documents apart, such as ``"speaker"``, ``"file"`` or
        ``"sent_id"``. Sentences without it are left out.

    See Also
    --------
    CooccurrenceVectorizer : Counts a context over a corpus.
    Window : Only the words near the target.

    References
    ----------
    Levshina, N. and Heylen, K. (2014). A radically data-driven Construction Grammar: Experiments
    with Dutch causative constructions. In *Extending the Scope of Construction Grammar*.

    Examples
    --------
    >>> from skcausal_ling import CooccurrenceVectorizer, Corpus
    >>> speakers = [{"speaker": "Ann"}, {"speaker": "Bob"}]
    >>> corpus = Corpus.from_sentences([["no", "no"], ["no", "way"]], speakers)
    >>> CooccurrenceVectorizer(corpus, Documents("speaker")).fit_transform(["no"]).toarray()
    array([[2., 1.]])
    """

    def __init__(self, by: str = "document") -> None:
        self.by = by

    def pairs(self, tokens: Tokens) -> Iterator[Pairs]:
        targets = np.flatnonzero(tokens.is_target)
        documents = tokens.chunk.metadata(self.by)
        found = set() if documents.isin([""]).all() else {self.by}
        yield Pairs(targets, documents.take(tokens.chunk.sentence[targets]), relations=found)

    def check_relations(self, found: Collection[str], index: Index) -> None:
        if not found:
            raise ValueError(
                f"{self!r} finds no context: no sentence has the metadata {self.by!r}. "
                "next(corpus.chunks()).sentences() shows what there is."
            )
