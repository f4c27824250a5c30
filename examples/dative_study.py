"""
Chambaz and Desagulier's datives, replicated and redone
=======================================================

Runs in under a minute. The data, 3,263 datives, are Bresnan, Cueni, Nikitina and Baayen's;
fetch_dative downloads them once, or reads them from the folder SKCAUSAL_LING_DATA.
"""

# %%
import pandas as pd

from skcausal_ling import SuperLearnerClassifier, VariableEffects
from skcausal_ling.datasets import fetch_dative
from skcausal_ling.report import ForestDisplay

# The paper's Tables 1 and 2: each estimate and its 95% interval.
PUBLISHED = pd.DataFrame(
    [
        ("Modality", "written", 0.0277, -0.0031, 0.0585),
        ("AnimacyOfRec", "inanimate", 0.0938, 0.0549, 0.1327),
        ("DefinOfRec", "indefinite", 0.0395, 0.0102, 0.0688),
        ("PronomOfRec", "pronominal", -0.1398, -0.2171, -0.0624),
        ("AnimacyOfTheme", "inanimate", 0.0843, 0.0337, 0.1348),
        ("DefinOfTheme", "indefinite", -0.0568, -0.0865, -0.0272),
        ("PronomOfTheme", "pronominal", -0.1168, -0.1377, -0.0959),
        ("AccessOfRec", "new", -0.3824, -0.5458, -0.2189),
        ("AccessOfRec", "given", 0.0411, -0.0149, 0.0971),
        ("AccessOfTheme", "new", -0.0782, -0.1100, -0.0463),
        ("AccessOfTheme", "given", -0.0415, -0.0673, -0.0157),
        ("SemanticClass", "t", 0.1152, 0.0548, 0.1755),
        ("SemanticClass", "p", -0.0928, -0.1532, -0.0324),
        ("SemanticClass", "f", -0.1471, -0.1946, -0.0997),
        ("SemanticClass", "c", 0.1657, 0.1238, 0.2077),
        ("LengthOfRecipient", "1", -0.9781, -1.3324, -0.6238),
        ("LengthOfRecipient", "w", 0.1297, -0.0659, 0.3253),
        ("LengthOfRecipient", "w^2", 0.0011, -0.0209, 0.0231),
        ("LengthOfTheme", "1", 0.1457, -0.3658, 0.6571),
        ("LengthOfTheme", "w", -0.2133, -0.3287, -0.0979),
        ("LengthOfTheme", "w^2", 0.0054, 0.0007, 0.0101),
    ],
    columns=["variable", "level", "paper", "paper_low", "paper_high"],
).set_index(["variable", "level"])


def show(title, table):
    print(f"\n{title}\n{table.to_string(float_format='{:.3f}'.format)}")


dative = fetch_dative()
data = dative.data, dative.target, dative.groups

# %%
# The paper's recipe: its five learners, its estimator, and one vote for each speaker.
learner = SuperLearnerClassifier("paper", cv=10)
replica = VariableEffects(outcome_model=learner, method="paper", weighting="group", n_jobs=2)
ours = replica.fit(*data).summary().set_index(["variable", "level"])
table = PUBLISHED.join(ours[["estimate", "std_error"]])
table["agrees"] = table["estimate"].between(table["paper_low"], table["paper_high"])
show("Weights of the learners (the paper: glm 0.22, forest 0.38, polymars 0.40)", replica.weights_)
for name, rows in (("Table 1", table[:15]), ("Table 2", table[15:])):
    show(f"{name}: {rows['agrees'].sum()} of {len(rows)} within the paper's intervals", rows)

# %%
# The default estimator, on the same weighting. Where overlap is poor, the average effect rests
# on extrapolation, and the effect among the contexts that have both levels is the safer finding.
effects = VariableEffects(weighting="group", n_jobs=2).fit(*data)
columns = ["estimate", "ci_low", "ci_high", "unsupported"]
columns += ["overlap_estimate", "overlap_ci_low", "overlap_ci_high"]
contrasts = effects.summary().dropna(subset="reference").set_index(["variable", "level"])
show(
    "The default estimator: change in the probability of a prepositional dative", contrasts[columns]
)
for length in ("LengthOfTheme", "LengthOfRecipient"):
    curve = effects.curve(length, range(1, 11)).set_index("value")
    show(f"{length}, with simultaneous 95% intervals (the paper's Figure 1)", curve)
ForestDisplay.from_estimator(effects)
