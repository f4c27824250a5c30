"""Small treebanks from a one-line notation: ``form[/lemma]:TAG:head:relation[+features]``."""

from skcausal_ling import Corpus


def word(text):
    written, upos, head, rest = text.split(":", 3)
    form, _, lemma = written.partition("/")
    relation, _, features = rest.partition("+")
    return {
        "form": form,
        "lemma": lemma or form,
        "upos": upos,
        "head": int(head),
        "deprel": relation,
        "feats": "VerbForm=Inf" if features == "inf" else features,
    }


def treebank(*sentences, **options):
    return Corpus.from_sentences([[*map(word, text.split())] for text in sentences], **options)


def rows(table, *columns):
    """Return the columns as tuples, with None for what is missing."""
    chosen = table[list(columns)].astype(object)
    return list(chosen.where(chosen.notna(), None).itertuples(index=False, name=None))
