"""Encoding texts with a Hugging Face model: in batches, and each text only once."""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skcausal_ling._extras import require
from skcausal_ling._progress import progress
from skcausal_ling.corpus import Cache, content_key

_BATCH_WORDS = 600
_MAX_TOKENS = 512
# The words kept on either side of a text's marked words. Time grows with the length.
_MARGIN = 30
# What no cache folder took, so that the fits of a search still share it.
_uncached: dict[str, NDArray] = {}


class Text(NamedTuple):
    """Words, the places of those whose vectors are wanted, and the place of one to mask."""

    words: tuple[str, ...]
    marks: tuple[int, ...]
    mask: int | None = None

    def cropped(self) -> "Text":
        places = [*self.marks, *([] if self.mask is None else [self.mask])] or [0]
        start = max(min(places) - _MARGIN, 0)
        return Text(
            self.words[start : max(places) + _MARGIN + 1],
            tuple(mark - start for mark in self.marks),
            None if self.mask is None else self.mask - start,
        )


class Encoder:
    """A model by name or folder. It is loaded only for texts that the cache lacks.

    A word's vector is the mean of its pieces. Without a ``layer``, words are read at two thirds of
    the model's depth, where they say most about meaning, and whole texts at the last layer.
    """

    def __init__(self, model: str | os.PathLike[str], layer: int | None, cache: Any) -> None:
        if layer is not None and not isinstance(layer, int | np.integer):
            raise ValueError(f"layer must be an integer or None, got {layer!r}.")
        if not isinstance(model, str | os.PathLike):
            raise TypeError(f"model must be a Hugging Face model's name or folder, got {model!r}.")
        self.model, self.layer, self.cache = model, layer, Cache.at(cache)
        self.version = _version(model)

    def encode(self, texts: Sequence[Text]) -> list[NDArray]:
        """For each text, a row for each mark and a last one for the whole.

        The whole is the vector at the mask or, without one, the mean of all pieces.
        """
        prefix, texts = content_key(self.version, self.layer), [text.cropped() for text in texts]
        names = {text: f"{content_key(prefix, tuple(text))}.vectors" for text in texts}
        found = self._read(names)
        if len(found) < len(names):
            with self.cache.locked(prefix) as writable:
                found |= self._read({text: names[text] for text in names if text not in found})
                missing = [text for text in names if text not in found]
                for batch in progress(list(_batches(missing)), "Encoding"):
                    for text, rows in zip(batch, self._run(batch), strict=True):
                        found[text] = rows
                        if not writable.write(names[text], rows.tobytes()):
                            _uncached[names[text]] = rows
        return [found[text].reshape(len(text.marks) + 1, -1) for text in texts]

    def _read(self, names: dict[Text, str]) -> dict[Text, NDArray]:
        stored = {
            text: _uncached[name] if name in _uncached else self.cache.read(name)
            for text, name in names.items()
        }
        return {
            text: np.frombuffer(data, np.float32)
            for text, data in stored.items()
            if data is not None
        }

    def _run(self, texts: list[Text]) -> Iterator[NDArray]:
        if _version(self.model) != self.version:
            raise OSError(f"The model {self.model} has changed since the fit. Fit again.")
        torch = require("torch", extra="transformers")
        tokenizer, model = _load(os.fspath(self.model), self.version)
        blank = tokenizer.mask_token or "..."
        sentences = [
            [blank if i == text.mask else word for i, word in enumerate(text.words)]
            for text in texts
        ]
        inputs = tokenizer(
            [" ".join(words) for words in sentences],
            padding=True,
            truncation=True,
            max_length=min(tokenizer.model_max_length, _MAX_TOKENS),
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        offsets = inputs.pop("offset_mapping").numpy()
        with torch.inference_mode():
            states = model(**inputs, output_hidden_states=True).hidden_states
        depth = len(states) - 1
        if self.layer is not None and not -depth - 1 <= self.layer <= depth:
            raise ValueError(f"layer={self.layer}, but {self.model} has layers 0 to {depth}.")
        layers = (2 * depth // 3, depth) if self.layer is None else (self.layer, self.layer)
        inner, last = (states[layer].float().numpy() for layer in layers)
        for i, (text, words) in enumerate(zip(texts, sentences, strict=True)):
            # A piece belongs to the word that holds its last character. Padding holds none.
            starts = np.cumsum([0, *(len(word) + 1 for word in words)])
            owner = np.searchsorted(starts, offsets[i, :, 1] - 1, side="right") - 1
            whole = owner >= 0 if text.mask is None else owner == text.mask
            rows = [_mean(inner[i], owner == mark) for mark in text.marks]
            yield np.array([*rows, _mean(last[i], whole)], np.float32)


def _mean(states: NDArray, chosen: NDArray) -> NDArray:
    return states[chosen].sum(axis=0) / max(chosen.sum(), 1)


def _batches(texts: list[Text]) -> Iterator[list[Text]]:
    """Texts of like length go together, so that little of a batch is padding."""
    batch: list[Text] = []
    for text in sorted(texts, key=lambda text: (len(" ".join(text.words)), text.words)):
        if batch and (len(batch) + 1) * (len(text.words) + 4) > _BATCH_WORDS:
            yield batch
            batch = []
        batch.append(text)
    yield from [batch] if batch else []


def file_version(path: Path) -> tuple[Any, ...]:
    """What changes when a file does. No program can restore the time of the last change."""
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _version(model: str | os.PathLike[str]) -> Any:
    folder = Path(model).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise ValueError(f"The folder {folder} has no config.json, so it holds no model.")
        return tuple(file_version(path) for path in sorted(folder.iterdir()) if path.is_file())
    if not isinstance(model, str):
        raise FileNotFoundError(f"There is no file or folder {folder}.")
    return _commit(model)


@lru_cache
def _commit(name: str) -> str:
    """The version of a model on the hub. One that was downloaded before needs no network."""
    hub = require("huggingface_hub", extra="transformers")
    try:
        config = hub.try_to_load_from_cache(name, "config.json")
        config = config if isinstance(config, str) else hub.hf_hub_download(name, "config.json")
    except Exception as error:  # The hub's errors share no other base across its versions.
        raise FileNotFoundError(
            f"{name!r} is no file or folder here, and Hugging Face gave no model of that name: "
            f"{str(error).strip().splitlines()[0]}"
        ) from error
    return f"{name}@{Path(config).parent.name}"


@lru_cache(maxsize=1)
def _load(source: str, version: Any) -> tuple[Any, Any]:
    transformers = require("transformers", extra="transformers")
    logs = transformers.utils.logging
    verbosity, has_bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    # Loading would warn that the head for predicting words goes unused, as it should.
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    options = {"revision": version.rpartition("@")[2]} if isinstance(version, str) else {}
    try:
        source = os.path.expanduser(source)
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, **options)
        model = transformers.AutoModel.from_pretrained(source, **options).float().eval()
    finally:
        logs.set_verbosity(verbosity)
        if has_bars:
            logs.enable_progress_bar()
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    tokenizer.padding_side = "right"
    return tokenizer, model.get_encoder() if model.config.is_encoder_decoder else model
