"""From words to vectors that were trained elsewhere."""

import os
import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skcausal_ling._extras import require
from skcausal_ling.semantics._transformer import Encoder, Text, file_version
from skcausal_ling.semantics._vector_files import VectorFile, outer_file
from skcausal_ling.semantics._vectorizer import as_words

_SPACY_NAME = re.compile(r"[a-z]{2,3}_[a-z]+_[a-z]+_(sm|md|lg|trf)")
# A bare word is unlike any text that a transformer was trained on, and gets a poor vector.
_QUOTED = '" {} " .'
_FILE_NAME = re.compile(r".*\.(txt|vec|bin|gz|bz2|xz|zip|tsv|csv|w2v|model|kv)", re.IGNORECASE)


class PretrainedVectors(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Give each word its row from vectors that were trained elsewhere.

    This stands first in a space, in place of counts and PMI. A word is looked up as it is, then
    with ``_`` for spaces, then in lower case. One that is not found has a row of zeros, and so is
    ``"unknown"`` to classes. Nothing is downloaded unless ``source`` names a Hugging Face model.

    Parameters
    ----------
    source : path, str, spaCy model, mapping or DataFrame
        A file of word2vec (text or binary), GloVe or fastText (``.vec`` or ``.bin``), plain or
        compressed (gz, bz2, xz, zip), which is streamed for the words asked for. Or a spaCy model
        with vectors, loaded or by name. Or a Hugging Face model, by name or folder. Or anything
        that maps words to vectors, such as a dict, a frame or gensim's ``KeyedVectors``.
    template : str, optional
        What surrounds the word: the form of a file's entries, such as ``"{}_VERB"``, or a sentence
        for a transformer, which by default sees the word in quotation marks. A neutral sentence
        that shows its part of speech, such as ``"They will {} ."``, does better.
    layer : int, optional
        The layer of a transformer. By default, the one at two thirds of its depth.
    encoding : str, default="utf-8"
        The encoding of a file's words.
    cache : path or False, optional
        Where a transformer's vectors are kept, as for `Corpus`.

    Attributes
    ----------
    n_dimensions_ : int
        The length of a row.
    unknown_words_ : list of str
        The words given to `fit` that have no vector.

    See Also
    --------
    CooccurrenceVectorizer : Rows from the counts of a corpus.
    make_space : Builds a space from pretrained vectors, alone or beside counts.

    References
    ----------
    Bojanowski, P., Grave, E., Joulin, A. and Mikolov, T. (2017). Enriching word vectors with
    subword information. *Transactions of the ACL*, 5, 135-146.

    Examples
    --------
    >>> vectors = PretrainedVectors({"dog": [1, 0], "ice": [0, 2]})
    >>> vectors.fit_transform(["Dog", "ice", "yeti"])
    array([[1., 0.],
           [0., 2.],
           [0., 0.]])
    >>> vectors.unknown_words_
    ['yeti']
    """

    def __init__(
        self,
        source: Any = None,
        *,
        template: str | None = None,
        layer: int | None = None,
        encoding: str = "utf-8",
        cache: str | os.PathLike[str] | bool | None = None,
    ) -> None:
        self.source = source
        self.template = template
        self.layer = layer
        self.encoding = encoding
        self.cache = cache

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Open the source, and read the vectors of the words ``X``: a list, Series or column."""
        self._source, self._template = self._open(), self.template or "{}"
        self._rows: dict[str, NDArray] = {}
        self.unknown_words_: list[str] = []
        words = self._read([] if X is None else X)
        self.n_dimensions_ = self._n_features_out = self._source.dimension
        self.unknown_words_ = sorted({word for word in words if word and word not in self._rows})
        return self

    def transform(self, X: Any) -> NDArray:
        """Return a row for each word of ``X``. A missing or unknown word has zeros."""
        check_is_fitted(self)
        words, zeros = self._read(X), np.zeros(self.n_dimensions_)
        rows = np.array([self._rows.get(word, zeros) for word in words], dtype=float)
        return rows.reshape(len(words), self.n_dimensions_)

    def vocabulary(self, limit: int = 50_000) -> list[str]:
        """Return the source's first words, which are mostly its commonest. Needs no fit."""
        entries = self._open().vocabulary(limit)
        before, after = (self.template or "{}").split("{}")
        fitting = (word for word in entries if word.startswith(before) and word.endswith(after))
        return [word.removeprefix(before).removesuffix(after) for word in fitting]

    def _read(self, X: Any) -> list[str]:
        """Return the words of ``X``, and fetch the rows of new ones."""
        words = ["" if word is None else str(word).strip() for word in as_words(X)]
        new = set(words).difference(self._rows, self.unknown_words_, [""])
        if new and isinstance(self._source, _Transformer):
            self._rows |= self._source.look_up(sorted(new))
        elif new:
            spellings = {
                word: [self._template.replace("{}", form) for form in _spellings(word)]
                for word in new
            }
            found = self._source.look_up({form for forms in spellings.values() for form in forms})
            for word, forms in spellings.items():
                for form in [form for form in forms if form in found][:1]:
                    self._rows[word] = found[form]
        return words

    def _open(self) -> Any:
        if self.template is not None and str(self.template).count("{}") != 1:
            raise ValueError(f"template must hold {{}} once, as in 'to {{}}': {self.template!r}.")
        source = self.source
        if hasattr(source, "vocab") and hasattr(source, "pipe_names"):
            return _Spacy(source.vocab, "This spaCy model")
        if not isinstance(source, str | os.PathLike):
            return _Mapping(source)
        path = Path(source).expanduser()
        if file := outer_file(path):
            return _vector_file(path.absolute(), self.encoding, file_version(file))
        if (path / "config.cfg").is_file():
            return _load_spacy(str(path), file_version(path / "config.cfg"))
        if not path.exists() and _SPACY_NAME.fullmatch(str(source)):
            return _load_spacy(str(source), None)
        if not path.exists() and _FILE_NAME.fullmatch(path.name):
            raise FileNotFoundError(f"There is no file {path}.")
        return _Transformer(Encoder(source, self.layer, self.cache), self.template or _QUOTED)

    def __sklearn_clone__(self) -> Self:
        # Cloning would copy every vector of a mapping or a spaCy model, for each fold.
        other = type(self)(**self.get_params(deep=False))
        if hasattr(self, "_sklearn_output_config"):
            other._sklearn_output_config = dict(self._sklearn_output_config)
        return other

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_dimensions_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.allow_nan = True
        tags.input_tags.two_d_array = False
        return tags


def _spellings(word: str) -> list[str]:
    forms = [word, unicodedata.normalize("NFC", word)]
    forms += [form.replace(" ", "_") for form in forms]
    return list(dict.fromkeys(forms + [form.lower() for form in forms]))


class _Mapping:
    def __init__(self, source: Any) -> None:
        if isinstance(source, pd.DataFrame):
            source = dict(zip(source.index[::-1], source.to_numpy()[::-1], strict=True))
        if isinstance(source, list | tuple | np.ndarray) or not hasattr(source, "__getitem__"):
            raise TypeError(
                "source must be a file of vectors, a spaCy or Hugging Face model, or a mapping "
                f"from words to vectors, got {source!r:.80}."
            )
        self.vectors = source
        if not (first := self.vocabulary(1)):
            raise ValueError("source holds no vectors.")
        self.dimension = np.size(source[first[0]])

    def look_up(self, words: Collection[str]) -> dict[str, NDArray]:
        found = {word: self.vectors[word] for word in words if word in self.vectors}
        for word, given in found.items():
            found[word] = row = np.asarray(pd.to_numeric(np.ravel(given), errors="coerce"), float)
            if row.shape != (self.dimension,) or not np.isfinite(row).all():
                raise ValueError(f"The vector of {word!r} is not {self.dimension} finite numbers.")
        return found

    def vocabulary(self, limit: int) -> list[str]:
        words = getattr(self.vectors, "index_to_key", None) or self.vectors.keys()
        return list(islice(words, limit))


class _Spacy:
    def __init__(self, vocab: Any, name: str) -> None:
        self.vocab, self.dimension = vocab, vocab.vectors.shape[1]
        if not vocab.vectors.size:
            raise ValueError(f"{name} has no word vectors. Take one that ends in _md or _lg.")

    def look_up(self, words: Collection[str]) -> dict[str, NDArray]:
        return {word: self.vocab.get_vector(word) for word in words if self.vocab.has_vector(word)}

    def vocabulary(self, limit: int) -> list[str]:
        return [self.vocab.strings[key] for key in islice(self.vocab.vectors.key2row, limit)]


class _Transformer:
    def __init__(self, encoder: Encoder, template: str) -> None:
        self.encoder, self.template = encoder, template
        self.dimension = len(self.look_up(["a"])["a"])

    def look_up(self, words: list[str]) -> dict[str, NDArray]:
        before, after = (part.split() for part in self.template.split("{}"))
        encoded = self.encoder.encode([Text((*before, w, *after), (len(before),)) for w in words])
        return {word: rows[0] for word, rows in zip(words, encoded, strict=True)}

    def vocabulary(self, limit: int) -> list[str]:
        raise ValueError("A transformer has no list of words. Name the candidates with among=.")


@lru_cache(maxsize=4)
def _vector_file(path: Path, encoding: str, version: Any) -> VectorFile:
    return VectorFile(path, encoding)


@lru_cache(maxsize=2)
def _load_spacy(name: str, version: Any) -> _Spacy:
    spacy = require("spacy", extra="spacy")
    if version is None and not spacy.util.is_package(name):
        raise FileNotFoundError(f"{name} is not installed. Run: python -m spacy download {name}")
    folder = spacy.util.get_package_path(name) if version is None else Path(name)
    components = spacy.util.get_model_meta(folder).get("components", [])
    return _Spacy(spacy.load(name, exclude=components).vocab, name)
