"""Dependency contexts."""

from collections.abc import Iterator, Sequence

from skcausal_ling.contexts._base import Pairs, Tokens, combine
from skcausal_ling.contexts._links import INVERSE, Links, SyntacticContext, whole_lemmas


class Dependencies(SyntacticContext):
    """A relation together with the word at its other end, through any preposition.

    In *we listen to the radio*, *listen* has the feature ``obl(to):radio``, and *radio* has
    ``obl-of(to):listen``.

    Parameters
    ----------
    relations : list of str, optional
        The corpus's own labels (``"obj"``, ``"nsubj*"``) or the paper's (``"su"``, ``"advPP"``).
        A name ending in ``-of`` is that relation as seen from the dependent. By default, all.
    inverse : bool, default=True
        Count each relation from the dependent's side as well as from the head's.
    prepositions : bool, default=True
        Make the preposition part of the feature.
    on_missing : {"raise", "warn", "ignore"}, default="raise"
        What to do if some of ``relations`` never occur. If none does, that is always an error.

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

    def pairs(self, tokens: Tokens) -> Iterator[Pairs]:
        links = self._links(tokens)
        found = self._found(links, tokens.chunk.scheme)
        yield self._features(links, tokens, found)
        if self.inverse:
            inverted = [name for name in self._names() if name.endswith(INVERSE)]
            done = [*inverted, *(name.removesuffix(INVERSE) for name in inverted)]
            yield self._features(
                links.take(~links.relation.isin(done)).swapped(INVERSE), tokens, found
            )

    def _features(self, links: Links, tokens: Tokens, found: set[str]) -> Pairs:
        chunk, words = tokens.chunk, tokens.words
        if tokens.selection.unit == "lemma" and "mwu" in chunk.columns:
            words = tokens.spell(whole_lemmas(chunk))
        links = links.take(tokens.is_target[links.target] & ~tokens.is_stop_word[links.filler])
        slots = links.slots(chunk, self.prepositions).map(lambda slot: f"{slot}:")
        features = combine(slots, words.take(links.filler))
        return Pairs(links.target, features.codes, features.values, relations=found)
