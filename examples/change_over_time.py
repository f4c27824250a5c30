"""
A change over time
==================

*Help them to understand* has been giving way to *help them understand*. Two questions are apart:
has the rate changed, and has the grammar changed, so that a constraint now counts for more or less?

The table is simulated: 150 texts from 1850 to 2000. The *to* declines, and so does its avoidance
after another *to* (*to help to understand*), known as horror aequi.
"""

# %%
import numpy as np
import pandas as pd
from scipy.special import expit

from skcausal_ling import explain
from skcausal_ling.report import CurveDisplay, TrendDisplay

rng, n = np.random.default_rng(0), 4500
text = rng.integers(150, size=n)
table = pd.DataFrame(
    {
        "Text": text,
        "Year": 1850 + text,
        "AfterTo": rng.random(n) < 0.35,
        "Distance": rng.poisson(1.2, n),
    }
)
style = rng.normal(0, 0.4, 150)[text]


def probability(rows):
    time = (rows["Year"] - 1925) / 75
    return expit(
        0.3 - 0.8 * time + (0.8 * time - 1.2) * rows["AfterTo"] + 0.3 * rows["Distance"] + style
    )


table["Infinitive"] = np.where(rng.random(n) < probability(table), "to", "bare")

# %%
# The rate: the probability of *to* in each year, with the contexts held as they are.
effects = explain(table, "Infinitive", by="Year")
change = effects.contrasts("Year", [(1990, 1860)]).iloc[0]
truth = (probability(table.assign(Year=1990)) - probability(table.assign(Year=1860))).mean()
print("1990 against 1860: {estimate:.2f} ({ci_low:.2f} to {ci_high:.2f})".format(**change))
print(f"The truth: {truth:.2f}")
CurveDisplay.from_estimator(effects, "Year")

# %%
# The grammar: with ``by`` a number, each effect is a smooth curve with a band.
horror = effects.subgroups().query("variable == 'AfterTo'")
print(horror[["subgroup", "estimate", "band_low", "band_high"]].iloc[::4].round(2))
print(f"Is the effect the same in all years? p = {horror['p_difference'].iloc[0]:.2g}")

years = range(1850, 2000, 10)
true_effects = [
    (probability(rows.assign(AfterTo=True)) - probability(rows.assign(AfterTo=False))).mean()
    for rows in (table.assign(Year=year) for year in years)
]
ax = TrendDisplay.from_estimator(effects, "AfterTo").ax_
ax.plot(years, 100 * np.array(true_effects), "k--", label="truth")
ax.legend()
