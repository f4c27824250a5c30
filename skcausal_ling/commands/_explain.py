"""``skcausal-ling explain``: from a table to effects and a report."""

import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from skcausal_ling.commands._console import Console
from skcausal_ling.commands._inputs import load_table
from skcausal_ling.commands._outputs import Outputs
from skcausal_ling.commands._plan import CLASS, HELD_OUT, Plan
from skcausal_ling.effects import VariableEffects, screen
from skcausal_ling.report import (
    BLANK,
    KINDS,
    EffectsReport,
    Style,
    counted,
    curves_table,
    effects_table,
    findings,
    latex_file,
    listed,
    p_clause,
    redundancy,
    subgroup_tables,
)

_MAX_REASONS = 8


def run(args: Namespace, console: Console) -> None:
    outputs = Outputs(args, console)
    plan = Plan.make(load_table(args), args, console)
    analysis = Analysis(plan, args, console)
    analysis.save(outputs, Path(args.table).name)
    analysis.show()


class Analysis:
    """The effects of the variables, and of any word classes, fitted as the plan says."""

    def __init__(self, plan: Plan, args: Namespace, console: Console) -> None:
        self.plan, self.args, self.console = plan, args, console
        console.step(f"Estimating effects from {counted(len(plan.table), 'row')} ...")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Column ")  # `show` lists the flagged columns
            main = [self._fit_variables()] if plan.variables else []
            classes = [fit for slot in plan.slots if (fit := self._fit_classes(slot))]
        if not main and not classes:
            raise ValueError("No effect is left to estimate.")
        (self.effects, self.X, self.y), *further = main + classes
        self.class_effects = [effects for effects, _, _ in further]
        self.subgroups = subgroup_tables(self.effects, Style(args.scale))
        if plan.by and not self.subgroups:
            console.note(
                f"There are no results within {plan.by}: --by needs another variable with an "
                "effect to report, and does not apply to word classes."
            )

    def _fit(self, X: pd.DataFrame, groups: list[str], **settings: Any) -> tuple[Any, Any, Any]:
        plan, args = self.plan, self.args
        effects = VariableEffects(
            categorical=[name for name in plan.categorical if name in X],
            estimand=args.estimand,
            pos_label=plan.positive,
            group_column=groups or None,
            method=args.method,
            n_jobs=args.jobs,
            random_state=args.seed,
            **settings,
        )
        y = plan.table[plan.outcome].loc[X.index].astype(object)  # True stays True beside a gap
        return effects.fit(X, y), X, y

    def _fit_variables(self) -> tuple[Any, Any, Any]:
        plan, variables = self.plan, self.plan.variables
        if not self.args.variables:  # Naming a variable would keep it from being set aside.
            variables = [name for name in variables if not self._is_set_aside(name)]
        if not variables:
            raise ValueError("Every column is an id, free text or a copy of the outcome.")
        # "pronoun" is one of a slot's classes, so holding the class fixed would void this effect.
        adjust = {
            name: [other for other in plan.used if other not in (name, slot + CLASS)]
            for slot in plan.table
            if (name := f"{slot}_pronominal") in variables and slot + CLASS in plan.used
        }
        fit = self._fit(
            plan.table[plan.used + plan.groups],
            plan.groups,
            variables=variables,
            reference=plan.reference,
            adjust=adjust or None,
            weighting=self.args.weighting,
            by=plan.by,
        )
        flags = fit[0].flagged_columns_.query("set_aside")
        shown = {*variables, *flags["column"], *(slot + CLASS for slot in plan.slots)}
        if silent := [name for name in plan.used if name not in shown]:
            why = "" if self.args.variables else " (many levels; --variables would report them)"
            self.console.note(f"Held fixed but not reported: {listed(silent)}{why}.")
        return fit

    def _is_set_aside(self, name: str) -> bool:
        rows = self.plan.table[self.plan.table[self.plan.outcome].notna()]
        outcome = rows[self.plan.outcome]
        label = outcome.iloc[0] if self.plan.positive is None else self.plan.positive
        flag = screen(rows[name], (outcome == label).to_numpy(bool))
        return flag is not None and flag.set_aside

    def _fit_classes(self, slot: str) -> tuple[Any, Any, Any] | None:
        """Test classes on the words that had no part in choosing them, with one vote a word."""
        plan, name = self.plan, slot + CLASS
        classified = ~plan.table[name].isin(["unknown", "pronoun", "empty"])
        rows = plan.table[plan.table[slot + HELD_OUT].isin([True]) & classified].dropna(subset=name)
        sizes = rows.groupby(name, observed=True)[slot].nunique()
        if len(sizes) < 2:
            self.console.note(
                f"{name} is not tested: that takes words in two classes that had no part in "
                "choosing them. Run classes again with a larger --hold-out."
            )
            return None
        self.console.note(
            f"{name} is tested on {counted(sizes.sum(), 'word')} that had no part in choosing the "
            "classes, with one vote a word."
        )
        groups = list(dict.fromkeys([slot, *plan.groups]))[:2]
        order = sorted(sizes.index, key=lambda label: (len(label.partition(":")[0]), label))
        X = rows[[column for column in plan.used if column not in groups] + groups]
        X = X.astype({name: pd.CategoricalDtype(order)})
        reference = {name: plan.reference.get(name, sizes.idxmax())}
        return self._fit(X, groups, variables=[name], reference=reference, weighting="group")

    def save(self, outputs: Outputs, source: str) -> None:
        fits, scale = [self.effects, *self.class_effects], self.args.scale
        latex = [path for path in outputs.tables if path.suffix.lower() == ".tex"]
        outputs.add_text(latex_file(self._rounded_tables()), latex)
        parts = [fit.summary(scale) for fit in fits]
        if self.subgroups:
            parts.append(self.effects.subgroups(scale))
        summary = pd.concat(parts, ignore_index=True)
        if self.subgroups:
            summary.insert(1, "subgroup", summary.pop("subgroup"))
        outputs.add_table(summary, [path for path in outputs.tables if path not in latex])
        title = f"What favours {self.effects.pos_label_} in {source}?"
        settings = {"class_effects": self.class_effects, "title": title, "scale": scale}
        outputs.add_report(
            lambda: EffectsReport(
                self.effects, self.X, self.y, notes=self.console.notes, **settings
            )
        )
        outputs.write()

    def _rounded_tables(self) -> dict[str, pd.DataFrame]:
        effects, scale, label = self.effects, self.args.scale, self.effects.pos_label_
        others = listed([other for other in effects.classes_ if other != label], "or")
        outcome = f"{self.plan.outcome} = {label} (rather than {others})"
        tables = {}
        for fit in [effects, *self.class_effects]:
            which = "" if fit is effects else f" of {fit.variables[0]}"
            size = counted(len(fit.outcome_predictions_), "row")
            caption = f"Effects{which} on the probability of {outcome}, from {size}"
            tables[caption] = effects_table(fit, scale=scale)
        caption = f"Terms of the curves for the log odds of {outcome}; w is the variable's value"
        return tables | {caption: curves_table(effects)} | self.subgroups

    def show(self) -> None:
        effects, console = self.effects, self.console
        size = counted(len(effects.outcome_predictions_), "row")
        if effects.group_column:
            size += f" in {counted(effects.n_groups_, 'group')}"
        if n_missing := self.y.isna().sum():
            size += f"; {n_missing:,} without an outcome left out"
        console.heading(f"Effects on the probability of {effects.pos_label_} ({size})")
        self._show_effects(effects)
        for caption, table in self.subgroups.items():
            console.heading(caption)
            console.table(table)
        for fitted in self.class_effects:
            test = fitted.joint_tests().iloc[0]
            console.heading(
                f"Do the classes of {test['variable']} differ? {p_clause(test['p_value'])}"
            )
            self._show_effects(fitted)
        if len(flags := effects.flagged_columns_.query("set_aside")):
            reasons = (f"{flag.column} {flag.reason}" for flag in flags.itertuples())
            console.heading(f"Set aside: {'; '.join(reasons)}.")
        if warning := redundancy(effects.summary()):
            console.heading(f"WARNING: {warning} Choose them with --variables A B C --adjust.")
        for flag in effects.flagged_columns_.query("not set_aside").itertuples():
            console.heading(
                f"WARNING: {flag.column} {flag.reason}. If that follows from how it was coded, it "
                "distorts every effect: recode it, or use --drop."
            )

    def _show_effects(self, effects: Any) -> None:
        console, scale = self.console, self.args.scale
        found, table = findings(effects, scale=scale), effects_table(effects, scale=scale)
        if len(answered := table[table["p"] != BLANK]):
            console.table(answered)
        if "Where both occur" in table:
            console.heading(
                "Where the last column is filled, overlap is poor: one level hardly occurs in many "
                "contexts, so the average leans on the model. Report both figures."
            )
        lost = found["kind"] == KINDS[3]
        for row in found[~lost & found["level"].isna()].itertuples():
            console.heading(f"{row.sentence} {row.caveat}")
        if lost.any():
            console.heading(
                "No answer for these. To study one, --drop the column that determines it; if that "
                "holds words, make it the --groups, with --weighting group."
            )
            for sentence in found["sentence"][lost][:_MAX_REASONS]:
                console.say(sentence, "  - ")
            if lost.sum() > _MAX_REASONS:
                console.say(f"and {lost.sum() - _MAX_REASONS} more: see --report.", "  - ")
