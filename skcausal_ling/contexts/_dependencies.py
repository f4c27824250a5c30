"""Dependency contexts."""

from collections.abc import Iterator, Sequence

from skcausal_ling.contexts._base import Pairs, Tokens
from skcausal_ling.contexts._links import whole_lemmas
from skcausal_ling.contexts._syntactic import INVERSE, SyntacticContext
from skcausal_ling.corpus import Column, concatenate


class Dependencies(SyntacticContext):
    """A relation together with the word at its other end, through any preposition.

    In *we listen to the radio*, *listen* has the feature ``obl(to):radio``, and *radio* has
    ``obl-of(to):listen``.

    Parameters
    ----------
    relations : list of str, optional
        UD's labels (``"obj"``, ``"nsubj*"``), the corpus's own, or the paper's (``"su"``). A name
        ending in ``-of`` is that relation as seen from the dependent. By default, all.
    inverse : bool, default=True
        Count each relation from the dependent's side as well as from the head's.
    prepositions : bool, default=True
        Make the preposition part of the feature.
    on_missing : {"raise", "warn", "ignore"}, default="raise"
        What to do if some of ``relations`` never occur. If none does, that is always an error.

    See Also
    --------
    CooccurrenceVectorizer : Counts a context over a corpus.
    Frames : The relations alone, without their words.

    References
    ----------
    Levshina, N. and Heylen, K. (2014). A radically data-driven Construction Grammar: Experiments
    with Dutch causative constructions. In *Extending the Scope of Construction Grammar*.

    Examples
    --------
    >>> from skcausal_ling import CooccurrenceVectorizer, Corpus
    >>> words = [("listen", 0, "root"), ("to", 3, "case"), ("radio", 1, "obl")]
    >>> corpus = Corpus.from_sentences([[dict(form=w, head=h, deprel=r) for w, h, r in words]])
    >>> CooccurrenceVectorizer(corpus, Dependencies(["obl"])).fit().get_feature_names_out()
    array(['obl(to):radio', 'obl-of(to):listen'], dtype=object)
    """

    def __init__(
        self,
        relations: Sequence[str] | None = None,
        *,
        inverse: bool = True,
        prepositions: bool = True,
        on_missing: str = "raise",
    ) -> None:
        self.relations = relations
        self.inverse = inverse
        self.prepositions = prepositions
        self.on_missing = on_missing

    def _default(self) -> Sequence[str]:
        return ["*"]

    def _sought(self) -> list[str]:
        names = self._names()
        inverses = [name + INVERSE for name in names if not name.endswith(INVERSE)]
        return sorted({*names, *inverses}) if self.inverse else names

    def pairs(self, tokens: Tokens) -> Iterator[Pairs]:
        chunk, words = tokens.chunk, tokens.words
        if tokens.selection.unit == "lemma" and "mwu" in chunk.columns:
            words = tokens.spell(whole_lemmas(chunk))
        links, found = self._links(chunk, tokens.is_target, tokens.is_stop_word)
        slots = links.slots(chunk, self.prepositions)
        kinds = Column(slots.codes, concatenate(slots.values, ":"))
        yield Pairs(links.target, words.take(links.filler), kinds, relations=found)
