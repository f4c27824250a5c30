"""The map of varieties."""

from typing import Any, Self

import pandas as pd

from skcausal_ling.report._answers import COMPARISONS
from skcausal_ling.report._axes import BLUE, ORANGE, Display, wrapped
from skcausal_ling.report._reading import check_effects
from skcausal_ling.report._wording import label


class DistanceMapDisplay(Display):
    """Subgroups, such as varieties, placed so that those with like grammars are near each other.

    A line joins two subgroups that are no further apart than sampling alone could put them. The
    bar at the foot is as long as sampling alone makes a distance, on average.

    Parameters
    ----------
    distances : DataFrame
        An effect estimator's ``subgroup_distances``.
    comparison : {"strength", "significance", "ranking", "combined"}, default="strength"
        The distances to show.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure

    Examples
    --------
    >>> from skcausal_ling import VariableEffects
    >>> from skcausal_ling.datasets import make_alternation
    >>> sim = make_alternation(600, random_state=0)
    >>> effects = VariableEffects(by="recipient_access").fit(sim.data, sim.target)
    >>> DistanceMapDisplay.from_estimator(effects).ax_.get_title()
    'Distances by strength (how strongly)'
    """

    figsize = (5, 4.2)

    def __init__(self, distances: pd.DataFrame, comparison: str = "strength") -> None:
        self.distances = distances[distances["comparison"] == comparison].dropna(subset="x_a")
        self.comparison = comparison
        if not len(self.distances):
            known = distances.dropna(subset="x_a")["comparison"].unique().tolist()
            raise ValueError(f"comparison={comparison!r} must be one of {known}.")

    @classmethod
    def from_estimator(
        cls, effects: Any, comparison: str = "strength", *, confidence: float = 0.95, ax: Any = None
    ) -> Self:
        """Plot the subgroups of an estimator that was fitted with a factor as ``by``."""
        return cls(check_effects(effects).subgroup_distances(confidence), comparison).plot(ax)

    def _draw(self, ax: Any) -> None:
        from matplotlib.collections import LineCollection

        rows = self.distances
        places: dict[Any, tuple[float, float]] = {}
        for row in rows.itertuples():
            places |= {row.subgroup_a: (row.x_a, row.y_a), row.subgroup_b: (row.x_b, row.y_b)}
        alike = rows.loc[rows["distance"] <= rows["chance_high"], ["x_a", "y_a", "x_b", "y_b"]]
        lines = alike.to_numpy().reshape(-1, 2, 2)
        ax.add_collection(LineCollection(lines, color="0.75", lw=0.8, label="not clearly apart"))
        x, y = zip(*places.values(), strict=True)
        ax.plot(x, y, "o", color=BLUE)
        together: dict[tuple, list[str]] = {}  # subgroups at one place share a label
        for name, place in places.items():
            together.setdefault(tuple(round(v, 6) for v in place), []).append(label(name))
        for place, names in together.items():
            text = wrapped("; ".join(names), 24, 4)
            ax.annotate(text, place, (0, 5), textcoords="offset points", ha="center", size=9)
        chance = rows["chance"].mean()
        foot = min(y) - 0.2 * max(chance, rows["distance"].max())
        bar = {"color": ORANGE, "marker": "|", "label": f"by sampling alone: {chance:.2f}"}
        ax.plot([-chance / 2, chance / 2], [foot, foot], **bar)
        ax.margins(0.18)
        ax.set_aspect("equal", adjustable="datalim")
        ax.set_title(
            f"Distances by {self.comparison} ({COMPARISONS[self.comparison]})", size="medium"
        )
        ax.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, -0.08),
            ncols=2,
            frameon=False,
            fontsize="small",
        )
