"""Draw dative-effects.png: `python docs/images/dative_effects.py`.

The data are Bresnan, Cueni, Nikitina and Baayen's, from the R package languageR.
"""

from pathlib import Path

from skcausal_ling import VariableEffects
from skcausal_ling.datasets import fetch_dative
from skcausal_ling.report import ForestDisplay

NAMES = {
    "AnimacyOfRec": "Recipient",
    "DefinOfRec": "Recipient",
    "PronomOfRec": "Recipient",
    "AccessOfRec": "Recipient",
    "AnimacyOfTheme": "Theme",
    "DefinOfTheme": "Theme",
    "PronomOfTheme": "Theme",
    "AccessOfTheme": "Theme",
}

dative = fetch_dative()
effects = VariableEffects(list(NAMES)).fit(dative.data, dative.target, groups=dative.groups)
rows = effects.summary().replace({"variable": NAMES})
display = ForestDisplay(rows, pos_label="PP").plot()
display.figure_.savefig(Path(__file__).with_name("dative-effects.png"), dpi=110)
