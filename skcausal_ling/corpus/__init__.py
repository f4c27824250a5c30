"""Corpora in linguists' formats, read once into integer columns and cached."""

from skcausal_ling.corpus._cache import cache_size, clear_cache
from skcausal_ling.corpus._chunk import Chunk, Edges
from skcausal_ling.corpus._column import Column
from skcausal_ling.corpus._corpus import Corpus
from skcausal_ling.corpus._errors import CorpusFormatError

__all__ = ["Chunk", "Column", "Corpus", "CorpusFormatError", "Edges", "cache_size", "clear_cache"]
