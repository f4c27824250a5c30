"""``skcausal-ling explain``: from a table to effects and a report."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Sequence
from inspect import signature
from pathlib import Path
from typing import Any

import pandas as pd

from skcausal_ling.commands._console import Console
from skcausal_ling.commands._inputs import load_table
from skcausal_ling.commands._outputs import Outputs
from skcausal_ling.report import EffectsReport, answer_table, counted, digest, latex_file, listed
from skcausal_ling.roles import is_quantity
from skcausal_ling.study import column, explain, level, setting

# The name of the estimator's method, the last column that it was given, and what it returned.
Answer = tuple[str, Any, pd.DataFrame]
_METHOD_OPTIONS = ("estimand", "weighting", "method")
_WARNED_OF = ("strong_predictor", "copy", "row_id", "free_text", "strays", "chosen_by_outcome")
_SET_ASIDE_QUIETLY = {
    ("constant",): "for never varying",
    ("bookkeeping", "lemma"): "as ids, text or noun lemmas",
    ("twin",): "as second measures of length or frequency",
}


def run(args: Namespace, console: Console) -> None:
    outputs, table = Outputs(args, console), load_table(args)
    questions = list(_questions(table, args))
    keywords = [*signature(explain).parameters, *_METHOD_OPTIONS]
    options = {name: value for name, value in vars(args).items() if name in keywords}
    console.step("Estimating effects ...")
    effects = explain(**options | {"table": table})
    answers = [
        (method, names[-1] if names else None, getattr(effects, method)(*names, **settings))
        for method, names, settings in questions
    ]
    note_roles(effects, console)
    save(effects, outputs, Path(args.table).name, console, args.scale, answers)
    show(_content(effects, args.scale, answers), console)


def _questions(table: pd.DataFrame, args: Namespace) -> Iterator[tuple[str, tuple, dict]]:
    """The methods to call for the further questions, with their columns and other arguments."""
    if args.distances and not args.by:
        raise ValueError("--distances compares the subgroups of --by, so it needs that option.")
    scale = {"scale": args.scale}
    if args.importance:
        yield "importance", (), {}
    if args.interactions:
        yield "interactions", (), scale
    for pair in args.interaction or ():
        yield "interaction", tuple(column(table, "--interaction", name) for name in pair), scale
    for text in args.contrast or ():
        name, _, values = setting(table, "--contrast", text)
        if len(pair := [value.strip() for value in values.split(",")]) != 2:
            raise ValueError(f"--contrast takes COLUMN=A,B for A against B, got {text!r}.")
        if (
            not is_quantity(table[name])
            or name in (args.categorical or ())
            or table[name].nunique() < 3
        ):
            pair = [level(table[name], "--contrast", value) for value in pair]
        elif pd.api.types.is_numeric_dtype(table[name]):
            pair = [_number("--contrast", value) for value in pair]
        yield "contrasts", (name,), {"pairs": [tuple(pair)], **scale}
    for text in args.shift or ():
        if not any(sign in text for sign in "+-*"):
            raise ValueError(f"--shift takes COLUMN+N, COLUMN-N or 'COLUMN*N', got {text!r}.")
        name, sign, size = setting(table, "--shift", text, r"[-+*]")
        step = _number("--shift", sign.strip("*") + size)
        yield "shift", (name,), {"multiply" if sign == "*" else "add": step, **scale}
    for name in args.preferences or ():
        yield "preferences", (column(table, "--preferences", name),), {}
    if args.distances:
        yield "subgroup_distances", (), {}


def _number(option: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"{option} takes a number such as 3 or 2.5, got {text!r}.") from None


def note_roles(effects: Any, console: Console) -> None:
    """Say what was decided about the columns. The estimator has warned of the suspect ones."""
    roles = effects.roles_
    if not effects.group_names_:
        console.note("Rows are taken as independent. If speakers or texts recur, use --groups.")
    used = roles[~roles["role"].isin(["set aside", "weights"]) & (roles["reason"] != "")]
    for reason, alike in used[~used["code"].isin(_WARNED_OF)].groupby("reason", sort=False):
        names = [f"{row.column} ({row.role})" for row in alike.itertuples()]
        console.note(f"{'Each of ' * (len(names) > 1)}{listed(names)} {reason}.")
    aside = roles[roles["role"] == "set aside"]
    for codes, why in _SET_ASIDE_QUIETLY.items():
        if names := aside["column"][aside["code"].isin(codes)].tolist():
            console.note(f"Set aside {why}: {listed(names)}.")
    for fit in effects.class_effects_:
        console.note(
            f"{fit.variables[0]} is tested on {counted(fit.n_groups_, 'word')} that had no part in "
            "choosing it, with one vote a word."
        )


def _content(effects: Any, scale: str, answers: Sequence[Answer]) -> list:
    """Paragraphs and captioned tables. Answers under one caption share a table."""
    tables = defaultdict(list)
    for method, name, frame in answers:
        caption, table = answer_table(effects, method, frame, scale=scale, column=name)
        tables[caption].append(table)
    further = [(caption, pd.concat(parts).fillna("")) for caption, parts in tables.items()]
    return [*digest(effects, scale=scale), *further]


def show(content: list, console: Console) -> None:
    """Print paragraphs, and tables under their captions."""
    for part in content:
        console.heading(part if isinstance(part, str) else part[0])
        if not isinstance(part, str):
            console.table(part[1])


def save(
    effects: Any,
    outputs: Outputs,
    source: str,
    console: Console,
    scale: str = "difference",
    answers: Sequence[Answer] = (),
) -> None:
    latex = [path for path in outputs.tables if path.suffix.lower() == ".tex"]
    if latex:
        tables = dict(p for p in _content(effects, scale, answers) if not isinstance(p, str))
        outputs.add_text(latex_file(tables), latex)
    if others := [path for path in outputs.tables if path not in latex]:
        outputs.add_table(_all_results(effects, scale, answers), others)
    outputs.add_report(
        lambda: EffectsReport(effects, source=source, scale=scale, notes=console.notes)
    )
    outputs.write()


def _all_results(effects: Any, scale: str, answers: Sequence[Answer]) -> pd.DataFrame:
    """One long table. Subgroups add the column ``subgroup``, and further questions ``question``."""
    parts = [fit.summary(scale) for fit in [effects, *effects.class_effects_]]
    if effects.by is not None:
        parts.append(effects.subgroups(scale))
    results = pd.concat(parts, ignore_index=True)
    if "subgroup" in results:
        results.insert(1, "subgroup", results.pop("subgroup"))
    if not answers:
        return results
    names, _, frames = zip(("summary", None, results), *answers, strict=True)
    results = pd.concat(frames, keys=names, names=["question", None])
    return results.reset_index("question").reset_index(drop=True)
