"""The estimators on a table that has nothing to do with language.

The diabetes data of Efron, Hastie, Johnstone and Tibshirani ship with scikit-learn: 442 patients,
and how far the disease had progressed a year later. These are observational data, so the effects
are differences between otherwise similar patients, and no medical advice.

    python examples/non_linguistic.py
"""

import pandas as pd
from sklearn.datasets import load_diabetes
from sklearn.model_selection import cross_val_score

from skcausal_ling import SuperLearnerClassifier, VariableEffects
from skcausal_ling.report import effects_table, findings

patients = load_diabetes(as_frame=True, scaled=False)
measured = patients.data
X = pd.DataFrame(
    {
        "age": measured["age"],
        "sex": measured["sex"].astype(int),
        "weight": pd.cut(measured["bmi"], [0, 25, 30, 100], labels=["normal", "over", "obese"]),
        "blood pressure": measured["bp"],
        "blood sugar": measured["s6"],
    }
)
y = (patients.target > patients.target.median()).map({True: "progression", False: "little change"})

scores = cross_val_score(SuperLearnerClassifier(random_state=0), X, y, cv=3, scoring="roc_auc")
print(f"Predicting: the super learner's cross-validated C is {scores.mean():.2f}.\n")

effects = VariableEffects(pos_label="progression").fit(X, y)
print("Explaining:", effects_table(effects).to_string(index=False), "", sep="\n")
for finding in findings(effects).itertuples():
    print("-", finding.sentence, finding.caveat)
