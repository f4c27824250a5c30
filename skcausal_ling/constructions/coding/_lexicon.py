"""Which nouns name people or animals: from a user's lexicon, or from WordNet, fetched once."""

from __future__ import annotations

import os
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from platformdirs import user_cache_path

URL = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/"
CHECKSUMS = {
    "wordnet.zip": "md5:b3f38606f626e54c6f060548546f71f0",
    "omw-1.4.zip": "sha256:3b941e664852f3297b6040236626065796a2aaf7d7f9eec8779a3beaa1096c2d",
}
_ANIMATE = {"person", "animal", "human", "animate", "true", "yes", "1", "1.0"}
_ANIMATE_FILES = ("05", "18")  # WordNet's numbers for noun.animal and noun.person.
_SHORTEST_HEAD = 4


class Lexicon(NamedTuple):
    """For each noun in lower case, the share of its senses that are animate."""

    shares: Mapping[str, float]
    method: str

    def share(self, noun: str, *, or_head: bool) -> float:
        """Look up a noun, or else its longest listed ending, which heads a compound."""
        starts = range(max(len(noun) - _SHORTEST_HEAD, 0) + 1 if or_head else 1)
        listed = (self.shares[noun[i:]] for i in starts if noun[i:] in self.shares)
        return next(listed, float("nan"))


def read_lexicon(source: Any) -> Lexicon:
    """Read a mapping from nouns to classes, or a table or file whose first two columns are such."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        status = path.stat()
        return Lexicon(_read_file(path, status.st_mtime_ns, status.st_size), "lexicon")
    if isinstance(source, pd.DataFrame) and source.shape[1] >= 2:
        return Lexicon(_shares(source.iloc[:, 0], source.iloc[:, 1]), "lexicon")
    if not isinstance(source, Mapping | pd.Series):
        raise TypeError(
            "lexicon must be a mapping from nouns to classes, a table or a file with these two "
            f"columns, None or False; got {source!r:.60}."
        )
    senses = pd.Series(source, dtype=object).explode()
    return Lexicon(_shares(senses.index.to_series(), senses), "lexicon")


def default_lexicon(language: str | None) -> Lexicon | None:
    """Return WordNet's nouns for English or Dutch; warn, and return None, if there are none."""
    if language is None:
        problem = "There is a default lexicon for English and Dutch only"
    else:
        folder = os.environ.get("SKCAUSAL_LING_DATA", "")
        path = Path(folder, "lexicons", f"{language}_noun_classes.tsv").expanduser()
        try:
            if folder and path.is_file():
                return Lexicon(read_lexicon(path).shares, "wordnet")
            return Lexicon(_wordnet(language), "wordnet")
        except (OSError, ValueError) as error:  # pooch raises ValueError for a wrong checksum.
            problem = f"WordNet could not be fetched ({error})"
    warnings.warn(
        f"{problem}, so the animacy of common nouns is missing. Give a lexicon: a table of nouns "
        "and their classes, among which 'person' and 'animal' count as animate.",
        stacklevel=2,
    )
    return None


@lru_cache(maxsize=2)
def _read_file(path: Path, *version: int) -> dict[str, float]:
    from skcausal_ling.tables import read_table

    table = read_table(path)
    if table.shape[1] < 2:
        raise ValueError(f"The lexicon {path} must have two columns: a noun and its class.")
    # A file need not have a header, and a header that is read as a noun does no harm.
    return _shares(*(pd.concat([pd.Series([name]), table[name]]) for name in table.columns[:2]))


def _shares(nouns: pd.Series, classes: pd.Series) -> dict[str, float]:
    table = pd.DataFrame({"noun": nouns.array, "name": classes.array}).dropna().astype(str)
    animate = table["name"].str.lower().isin(_ANIMATE)
    if not animate.any():
        raise ValueError(
            "The lexicon has no animate noun. The classes that count as animate are 'person', "
            f"'animal', 'human', 'animate' and True; it has {table['name'].unique()[:5].tolist()}."
        )
    shares = animate.groupby(table["noun"].str.lower(), sort=False).mean()
    return dict(zip(shares.index.tolist(), shares.tolist(), strict=True))


def _fetch(name: str) -> Path:
    import pooch

    cache = os.environ.get("SKCAUSAL_LING_CACHE") or user_cache_path("skcausal_ling", False)
    folder = Path(cache).expanduser() / "datasets"
    return Path(pooch.retrieve(URL + name, CHECKSUMS[name], name, folder))


@lru_cache(maxsize=2)
def _wordnet(language: str) -> dict[str, float]:
    """Weigh each English sense by its count in WordNet's tagged texts, and Dutch ones equally."""
    with zipfile.ZipFile(_fetch("wordnet.zip")) as archive:
        synsets = archive.read("wordnet/data.noun").decode()
        tagged = archive.read("wordnet/cntlist.rev").decode()
    senses: list[tuple[str, str, int]] = []
    if language == "en":
        for file, n_words, rest in re.findall(r"(?m)^\d{8} (\d\d) n (\w\w) ([^|]*)", synsets):
            words = rest.split(" ", 2 * int(n_words, 16))[:-1:2]
            senses += [(word, file, 1) for word in words]
        counts = re.findall(r"(?m)^(\S+)%1:(\d\d)\S+ \d+ (\d+)", tagged)
        senses += [(word, file, int(count)) for word, file, count in counts]
    else:
        files = dict(re.findall(r"(?m)^(\d{8}) (\d\d) n ", synsets))
        with zipfile.ZipFile(_fetch("omw-1.4.zip")) as archive:
            dutch = archive.read("omw-1.4/nld/wn-data-nld.tab").decode()
        words = re.findall(r"(?m)^(\d{8})-n\t(?:nld:)?lemma\t([^\t\r\n]+)", dutch)
        senses = [(word, files[synset], 1) for synset, word in words if synset in files]
    total: Counter[str] = Counter()
    animate: Counter[str] = Counter()
    for word, file, weight in senses:
        noun = word.lower().replace("_", " ")
        total[noun] += weight
        animate[noun] += weight * (file in _ANIMATE_FILES)
    return {noun: animate[noun] / n for noun, n in total.items()}
