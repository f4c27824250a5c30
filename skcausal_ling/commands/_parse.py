"""``skcausal-ling parse``: from raw text to a parsed corpus."""

from argparse import Namespace

from skcausal_ling.commands._console import Console
from skcausal_ling.corpus import parse

_OPTIONS = ("text_column", "document_column", "speaker_column", "format", "encoding")


def run(args: Namespace, console: Console) -> None:
    console.step(f"Parsing with {args.model} ...")
    options = {name: getattr(args, name) for name in _OPTIONS}
    corpus = parse(args.texts, args.model, args.output, n_jobs=args.jobs, **options)
    console.say(f"Parsed into {args.output}: {corpus.n_words:,} words.")
