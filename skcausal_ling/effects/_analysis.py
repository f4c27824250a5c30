"""The results that ``fit`` leaves: each variable's, over all rows and within subgroups."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

from sklearn.utils.parallel import Parallel, delayed

from skcausal_ling._progress import progress
from skcausal_ling.effects._estimands.curve import fit_curve
from skcausal_ling.effects._estimands.levels import against_reference
from skcausal_ling.effects._estimands.subgroups import Subgroups
from skcausal_ling.effects._inference import Estimates, Family, stack
from skcausal_ling.effects._inquiry import Inquiry, Options
from skcausal_ling.effects._notes import Note
from skcausal_ling.effects._results import Result
from skcausal_ling.effects._study import Study

# Columns that the library itself wrote for other purposes: no user expects a row for them.
UNREMARKABLE = ("bookkeeping", "lemma", "held_out_mark", "twin")


class Analysis:
    """``results`` has the reported variables in order, and ``family`` their joint distribution."""

    def __init__(self, study: Study, options: Options, with_set_aside: bool) -> None:
        self.study, self.options, roles = study, options, study.roles
        self.subgroups = Subgroups.of(study) if roles.by else None
        inquiries = [self.inquiry(name) for name in roles.variables if not self.untestable(name)]
        # What the variables share is made here, since threads would each make it again.
        for columns in dict.fromkeys(inquiry.columns for inquiry in inquiries):
            study.model(columns)
            parts = self.subgroups.members.values() if self.subgroups else ()
            for among in progress([None, *parts], "Balancing"):
                study.targeter(columns, among)
        parallel = Parallel(study.n_jobs, require="sharedmem", return_as="generator")
        n_variables = len(inquiries)
        done = parallel(delayed(self._analyse)(inquiries.pop(0)) for _ in range(n_variables))
        found, tested = {}, []
        for result, effects in progress(done, "Effects", n_variables):
            found[result.name] = result
            tested += effects
        self.family = Family(stack(tested)) if tested else None
        aside = [n for n, f in roles.flags.items() if f.set_aside and f.code not in UNREMARKABLE]
        names = roles.variables
        if with_set_aside:
            names = [name for name in roles.columns if name in names or name in aside]
        self.results = {n: found.get(n) or Result(n, self.untestable(n)) for n in names}

    def inquiry(self, name: Hashable) -> Inquiry:
        return Inquiry.about(self.study, name, self.options)

    def untestable(self, name: Hashable) -> tuple[Note, ...]:
        """Why a column gets no analysis at all, if so."""
        flag = self.study.roles.flags.get(name)
        if flag and flag.set_aside:
            return (Note("set_aside", (), {"reason": flag.reason}),)
        return (Note(flag.code),) if flag and flag.code in ("chosen_by_outcome", "constant") else ()

    def result(self, name: Hashable) -> Result:
        """A reported variable's result, or that of a column held fixed, made on first use."""
        if name in self.results:
            return self.results[name]
        if notes := self.untestable(name):
            return Result(name, notes)
        return self.study.keep(("result", name), lambda: self._analyse(self.inquiry(name))[0])

    def _analyse(self, inquiry: Inquiry) -> tuple[Result, list[Estimates]]:
        """The result, and the effects in it that enter the joint band."""
        result = estimate(inquiry)
        if self.subgroups and inquiry.name not in self.study.roles.by and not inquiry.obstacle:
            self.subgroups.analyse(inquiry, result, lambda part: estimate(part, result))
        if inquiry.levels["n_rows"].any():
            result = replace(result, propensities=inquiry.propensity_sample())
        tested = [
            item.effect(estimates, "difference")
            for item in result.items
            if item.is_tested
            for estimates in item.estimates or ()
        ]
        return result.compact(), tested


def estimate(inquiry: Inquiry, whole: Result | None = None) -> Result:
    """A factor's contrasts or a number's curve; for a subgroup, in the terms of the ``whole``."""
    if not inquiry.variable.is_curve:
        return against_reference(inquiry)
    return fit_curve(inquiry, whole.curve.model if whole and whole.curve else None)
