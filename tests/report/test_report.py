import re
from base64 import b64decode
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from skcausal_ling import MSMTMLE, TMLEEffect, VariableEffects
from skcausal_ling.constructions import describe_coding
from skcausal_ling.report import EffectsReport, answer_table, digest, effects_table, findings
from tests.report.conftest import MARKUP


def words(page):
    return " ".join(unescape(re.sub("<style>.*</style>|<[^>]+>", "", page, flags=re.S)).split())


def printed(effects, **options):
    parts = digest(effects, **options)
    return "\n".join(x if isinstance(x, str) else f"{x[0]}\n{x[1].to_csv()}" for x in parts)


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
    assert found.at["length", "sentence"].startswith("length = 6 (rather than 1) lowers the")
    assert found.at["noise", "kind"] == "no clear effect"
    assert found.at["genre", "sentence"] == "genre is not identified: determined by 'genre_again'."
    shared = f"Where both occur: effect {100 * rows.at['pronoun', 'overlap_estimate']:+.1f}"
    assert shared in found.at["pronoun", "caveat"]
    assert "because of length" in found.at["pronoun", "caveat"]


@pytest.mark.parametrize("scale", ["difference", "risk_ratio", "odds_ratio", "log_odds"])
def test_swapping_the_reference_turns_the_sentence_round(data, scale):
    effect = TMLEEffect("animacy", reference="inanimate").fit(data[0][["animacy"]], data[1])
    sentence = findings(effect, scale=scale, confidence=0.9)["sentence"][0]
    assert sentence.startswith("animacy = animate (rather than inanimate) lowers")
    assert "90% CI" in sentence
    assert scale.replace("_", " ").replace("difference", "points") in sentence


@pytest.mark.parametrize("degree", [None, 2])
def test_a_curve_that_turns_is_not_said_to_rise_or_fall(data, degree):
    X = data[0][["length"]]
    curve = MSMTMLE("length", degree).fit(X, X["length"].isin([3, 4]) ^ (X.index % 5 == 0))
    assert re.search("changes .* by way of a high of", findings(curve)["sentence"][0])
    assert "Plot: curve length" in EffectsReport(curve).html()


def test_the_page_opens_with_three_sentences_the_ranking_and_the_forest(page):
    opening = page[page.index("<body>") : page.index("<nav>")]
    assert opening.count("<li>") == 3
    assert re.findall('alt="Plot: (.*)"', opening) == ["ranking", "effects"]
    assert "line is an id or free text" in words(opening)
    headings = re.findall("<h2>(.*)</h2>", page)
    assert headings[:4] == ["Counts", "Interactions", "Preferences", "Effects"]


def test_the_page_holds_every_finding_and_each_caveat_once(page, effects):
    text = words(page)
    assert all(sentence in text for sentence in findings(effects)["sentence"])
    assert all(cell in text for cell in effects_table(effects).to_numpy().ravel())
    assert text.count("leans on the model") == text.count("holds no rows that differ") == 1
    log_odds = effects.summary("log_odds").set_index("variable").at["animacy", "estimate"]
    for expected in (f"{log_odds:+.2f}", "40 groups (speaker)", "seed 0", "scikit-learn 1."):
        assert expected in text


def test_the_page_is_self_contained(page):
    assert f"<h1>{MARKUP}</h1>" in unescape(page)
    links = re.findall('(?:src|href)="([^"]*)"', page)
    assert all(link.startswith("data:image") or f'id="{link[1:]}"' in page for link in links)
    forest = [link for link in links if link.startswith("data:")][1]
    assert "<script>" in "".join(ElementTree.fromstring(b64decode(forest.split(",")[1])).itertext())


@pytest.mark.parametrize(
    ("kind", "by", "target", "unit", "figure"),
    [
        ("binary", "variety", "the probability of True (points", 100, "map"),
        ("multiclass", None, "the probability of each label", 100, "curve-date"),
        ("ordinal", None, "the mean rank of Y (ranks", 1, "preferences-speaker"),
        ("numeric", "date", "the mean of Y (units of Y", 1, "animacy-by-date"),
    ],
)
def test_every_outcome_is_reported_in_its_own_unit(study, kind, by, target, unit, figure):
    effects = study(kind, by)
    page, row = EffectsReport(effects).html(), effects.summary().iloc[0]
    assert f"Effects on {target}" in words(page)
    assert "<script" not in page
    assert f'alt="Plot: {figure.replace("-", " ")}"' in page
    table = effects_table(effects)
    shown = table.filter(like="Effect").iloc[0, 0].replace("−", "-")
    assert float(shown) == pytest.approx(unit * row["estimate"], rel=0.02)
    dates = table.query("Variable == 'date'")["Comparison"]
    assert dates.str.fullmatch(r"\d{4}-\d\d-\d\d vs 195\d-\d\d-\d\d").all()
    assert target.partition(" (")[0] in printed(effects)


def test_every_further_question_has_a_table(study):
    effects = study("binary", "variety")
    questions = {
        "importance": (),
        "interactions": ("log_odds",),
        "interaction": ("animacy", "variety", "log_odds"),
        "contrasts": ("variety",),
        "shift": ("date", 365),
        "preferences": ("speaker",),
        "subgroup_distances": (),
    }
    for question, arguments in questions.items():
        frame = getattr(effects, question)(*arguments)
        caption, table = answer_table(effects, question, frame)
        assert len(table) == len(frame) // (4 if question == "subgroup_distances" else 1)
        assert ("log odds" in caption) == ("log_odds" in arguments or question == "preferences")


def test_a_weak_subgroup_is_flagged_on_the_page_and_in_the_terminal(data):
    X, y = data
    X = X[["animacy"]].assign(region=np.where(X.index < 30, "north", "south"))
    X.loc[:29, "animacy"] = ["inanimate"] + ["animate"] * 29
    effect = TMLEEffect("animacy", by="region").fit(X, y)
    warning = "animacy (inanimate vs animate) within north is weak: 'inanimate' has 1 row"
    assert warning in words(EffectsReport(effect, scale="log_odds").html())
    assert warning in printed(effect, scale="odds_ratio")


def test_curves_of_a_chosen_degree_are_compared_at_their_ends(data):
    X, y = data
    curve = MSMTMLE("length", by="genre", method="paper").fit(X[["length", "genre"]], y)
    low = curve.curve([1], subgroup="talk")["estimate"][0]
    assert re.search(f"length,talk,.*,1 to 6,{low:.0%}", printed(curve))
    assert "were not cross-fitted" in words(EffectsReport(curve).html())


def test_a_suspect_column_is_named_first_and_the_effects_are_shown_without_it(data):
    X, y = data
    X = X[["animacy"]].assign(marker=X["genre"].where((y == "NP") | (X["length"] > 3), "to"))
    with pytest.warns(UserWarning, match="marker"):
        effect = TMLEEffect("animacy").fit(X, y)
    page, without = EffectsReport(effect).html(), effect.sensitivity()["estimate_without"][0]
    assert page.index("marker may give the outcome away") < page.index('class="answer"')
    assert f"{100 * without:+.1f} (" in words(page.partition("<h2>Without a suspect")[2])
    assert "with and without marker" in printed(effect)


def test_a_study_with_no_answer_still_has_a_report(data):
    effects = VariableEffects().fit(data[0][["genre", "genre_again"]].to_numpy(), data[1])
    assert "cannot answer for" in words(EffectsReport(effects).html())
    assert "is not identified: determined by 1" in printed(effects)


def test_counts_and_durations_are_shown_as_such():
    pauses = pd.to_timedelta(np.repeat([30, 60, 90, 120], 2), "s")
    effects = VariableEffects().fit(
        pd.DataFrame({"pause": pauses}), ["a", "b"] * 4, sample_weight=np.arange(1, 9) * 100
    )
    text = words(EffectsReport(effects).html())
    assert "3,600 rows" in text
    assert "0:02:00 vs " in text


def test_the_methods_say_how_the_columns_in_use_were_coded(data):
    record = "animate=lexicon; given=rules"
    X = data[0][["animacy"]].set_axis(["theme_animate"], axis=1).assign(coded_by=record)
    methods = words(EffectsReport(VariableEffects().fit(X, data[1])).html()).split("Methods")[-1]
    (sentence,) = describe_coding(record, ["theme_animate"])
    assert methods.strip().startswith(f"{sentence} We estimated")
