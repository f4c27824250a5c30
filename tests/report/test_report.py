import re
from base64 import b64decode
from html import unescape
from xml.etree import ElementTree

import pytest

from skcausal_ling import MSMTMLE, TMLEEffect
from skcausal_ling.report import EffectsReport, effects_table, findings
from tests.report.conftest import MARKUP


@pytest.fixture(scope="module")
def page(effects, data):
    return EffectsReport(effects, *data, title=MARKUP, notes=[MARKUP]).html()


def test_sentences_say_what_the_summary_says(effects):
    found = findings(effects, phrases={("animacy", "inanimate"): "an inanimate recipient"})
    found, rows = found.set_index("variable"), effects.summary().set_index("variable")
    size, low, high = 100 * rows.loc["animacy", ["estimate", "ci_low", "ci_high"]]
    assert found.at["animacy", "sentence"].startswith(
        f"An inanimate recipient raises the probability of PP by {size:.1f} points "
        f"(95% CI {low:.1f} to {high:.1f}, p < .001), from "
    )
    assert "lowers the probability of PP as it grows" in found.at["length", "sentence"]
    assert found.at["noise", "kind"] == "no clear effect"
    assert found.at["genre", "sentence"] == "genre is not identified: determined by 'genre_again'."
    shared = f"Where both occur, the effect is {100 * rows.at['pronoun', 'overlap_estimate']:+.1f}"
    assert shared in found.at["pronoun", "caveat"]
    assert "because of length" in found.at["pronoun", "caveat"]


@pytest.mark.parametrize("scale", ["difference", "risk_ratio", "odds_ratio"])
def test_swapping_the_reference_turns_the_sentence_round(data, scale):
    effect = TMLEEffect("animacy", reference="inanimate").fit(data[0][["animacy"]], data[1])
    sentence = findings(effect, scale=scale, confidence=0.9)["sentence"][0]
    assert sentence.startswith("animacy = animate (rather than inanimate) lowers")
    assert "90% CI" in sentence


def test_a_curve_that_turns_is_not_said_to_rise_or_fall(data):
    X = data[0][["length"]]
    y = X["length"].isin([3, 4]) ^ (X.index % 5 == 0)
    curve = MSMTMLE("length").fit(X, y)
    assert re.search("changes .* by way of a high of", findings(curve)["sentence"][0])
    assert "Plot: curve length" in EffectsReport(curve, X, y).html()


def test_the_page_holds_every_finding_and_table_cell(page, effects):
    words = unescape(re.sub("<[^>]+>", "", page))
    answered = findings(effects).query("variable != 'line'")
    assert all(sentence in words for sentence in answered["sentence"])
    assert all(cell in words for cell in effects_table(effects).to_numpy().ravel())
    for expected in (
        "line was set aside",
        "Odds ratio",
        "Assumptions",
        "seed 0",
        "scikit-learn 1.",
    ):
        assert expected in words


def test_the_page_is_self_contained_and_markup_stays_text(page):
    assert "<script" not in page
    assert f"<h1>{MARKUP}</h1>" in unescape(page)
    links = re.findall('(?:src|href)="([^"]*)"', page)
    assert all(link.startswith(("#", "data:image/svg+xml")) for link in links)
    forest = next(link for link in links if link.startswith("data:"))
    assert "<script>" in "".join(ElementTree.fromstring(b64decode(forest.split(",")[1])).itertext())


def test_a_suspected_leak_comes_before_the_findings(data):
    X, y = data
    X = X[["animacy"]].assign(marker=X["genre"].where((y == "NP") | (X["length"] > 3), "to"))
    with pytest.warns(UserWarning, match="marker"):
        effect = TMLEEffect("animacy").fit(X, y)
    page = EffectsReport(effect, X, y).html()
    assert page.index("<b>marker</b> may give the outcome away") < page.index("<h2>Findings")


def test_other_data_than_the_fitted_is_refused(effects, data):
    X, y = data
    with pytest.raises(ValueError, match="fitted to"):
        EffectsReport(effects, X, y[::-1])
