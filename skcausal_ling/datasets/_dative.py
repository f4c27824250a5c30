"""The dative table that Chambaz and Desagulier analyse."""

import os
from pathlib import Path

import rdata
from platformdirs import user_cache_path
from sklearn.utils import Bunch

URL = (
    "https://raw.githubusercontent.com/cran/languageR/"
    "4679371a7ff4db2320cfd4431517aac04e8da5f7/data/dative.rda"
)
SHA256 = "19da466d50b0a7f42d66ce104fc7e658040685f6f7e3f845461e83bbe69c05fc"
OUTCOME = "RealizationOfRecipient"


def fetch_dative(*, include_verb: bool = False) -> Bunch:
    """Load 3,263 English datives, annotated by Bresnan, Cueni, Nikitina and Baayen.

    The table is ``dative`` of the R package languageR (GPL >= 2). If the environment variable
    ``SKCAUSAL_LING_DATA`` names a folder, its ``tables/dative.rda`` is read. Otherwise the file
    is downloaded once into the cache folder, which ``SKCAUSAL_LING_CACHE`` overrides.

    Parameters
    ----------
    include_verb : bool, default=False
        Add ``Verb`` (75 levels) to ``data``. Chambaz and Desagulier leave it out.

    Returns
    -------
    Bunch
        ``data`` holds the 12 context variables and ``target`` the construction: ``"NP"`` (*give
        Mary the book*) or ``"PP"`` (*give the book to Mary*). ``groups`` holds the speaker; a
        written row has none, and is a group of its own. ``frame`` is the whole table.

    Examples
    --------
    >>> from skcausal_ling.datasets import fetch_dative
    >>> dative = fetch_dative()  # doctest: +SKIP
    >>> dative.data.shape, dative.groups.nunique()  # doctest: +SKIP
    ((3263, 12), 1327)
    """
    frame = rdata.read_rda(_locate(), default_encoding="utf-8")["dative"].reset_index(drop=True)
    frame = frame.rename(columns=str).astype({"LengthOfRecipient": int, "LengthOfTheme": int})
    written = "written-" + frame.index.to_series().astype(str)
    speaker = frame["Speaker"].astype(object)
    return Bunch(
        data=frame.drop(columns=["Speaker", OUTCOME, *([] if include_verb else ["Verb"])]),
        target=frame[OUTCOME],
        groups=speaker.where(speaker.notna(), written).astype(str),
        frame=frame,
    )


def _locate() -> Path:
    """Return the path of the table, downloading it if need be."""
    if folder := os.environ.get("SKCAUSAL_LING_DATA"):
        path = Path(folder).expanduser() / "tables" / "dative.rda"
        if not path.is_file():
            raise FileNotFoundError(
                f"SKCAUSAL_LING_DATA is set, but {path} does not exist. Put the file there, or "
                "unset the variable to download it."
            )
        return path
    default = user_cache_path("skcausal_ling", appauthor=False)
    cache = os.environ.get("SKCAUSAL_LING_CACHE") or default
    import pooch

    store = Path(cache).expanduser() / "datasets"
    try:
        return Path(pooch.retrieve(URL, f"sha256:{SHA256}", "dative.rda", store))
    except (OSError, ValueError) as error:  # pooch raises ValueError for a wrong checksum.
        raise OSError(
            f"Could not download {URL} ({error}). "
            "Save the file as FOLDER/tables/dative.rda and set SKCAUSAL_LING_DATA to FOLDER."
        ) from error
