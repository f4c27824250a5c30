"""Corpora in linguists' formats, read once into integer columns and cached."""

from skcausal_ling._lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "_cache": ["cache_size", "clear_cache"],
        "_chunk": ["Chunk", "Edges"],
        "_column": ["Column"],
        "_corpus": ["Corpus"],
        "_errors": ["CorpusFormatError"],
        "_parse": ["parse"],
    },
    for_siblings={
        "_cache": ["Cache", "content_key", "pack", "unpack"],
        "_column": [
            "STRING",
            "combine",
            "compact",
            "concatenate",
            "flatten",
            "join_runs",
            "narrow",
            "ranges",
            "spans",
            "unflatten",
        ],
        "_index": ["Index", "Shard"],
        "_metadata": ["Notes"],
        "_once": ["computed_once"],
        "_parallel": ["thread_map"],
        "_tagsets": ["FUNCTION_TAGS", "UNIVERSAL_TAGS", "universal_tag"],
    },
)
