"""
A regression that has nothing to do with language
=================================================

The diabetes data of Efron, Hastie, Johnstone and Tibshirani ship with scikit-learn: 442 patients,
and a score of how far the disease had progressed a year later. These are observational data, so
the effects are differences between otherwise similar patients, and no medical advice.
"""

# %%
from sklearn.datasets import load_diabetes
from sklearn.model_selection import cross_val_score

from skcausal_ling import SuperLearnerRegressor, VariableEffects
from skcausal_ling.report import CurveDisplay, effects_table

X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
X = X[["age", "sex", "bmi", "bp", "s5", "s6"]]
X.columns = ["age", "sex", "body mass", "blood pressure", "triglycerides", "blood sugar"]
y = y.rename("progression")

# %%
# The super learner predicts, like any regressor.
scores = cross_val_score(SuperLearnerRegressor(random_state=0), X, y, cv=3)
print(f"Cross-validated R²: {scores.mean():.2f}")

# %%
# The effects are in the outcome's own units. A number's row compares a high value with a low one.
effects = VariableEffects().fit(X, y)
print(effects_table(effects).to_string(index=False))
CurveDisplay.from_estimator(effects, "body mass")

# %%
# What if every patient's body mass index were two points lower? And which measures matter most?
print(effects.shift("body mass", add=-2)[["estimate", "ci_low", "ci_high"]].round(1))
print(effects.importance()[["variable", "estimate", "ci_low", "ci_high"]].round(3))
