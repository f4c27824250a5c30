"""Groups, their properties, and priming."""

import numpy as np
import pandas as pd
import pytest

from skcausal_ling.roles import assign_roles

SPEAKER = np.arange(1200) // 40


@pytest.mark.parametrize(
    "name", ["Speaker", "child", "SubjectID", "Subject", "participant.no", "Text"]
)
def test_usual_names_give_the_groups(X, y, name):
    roles = assign_roles(X.assign(**{name: SPEAKER + 100}), y)
    assert (roles.group_names, roles.variables) == ([name], ["Given", "Length"])
    assert assign_roles(X.assign(**{name: SPEAKER}), y, group_column=[]).held_fixed == [name]


def test_a_grammatical_subject_is_no_group(X, y, rng):
    subjects = rng.choice(["I", "you", "he", "we", "they", "it"], 1200, p=[0.5] + [0.1] * 5)
    assert assign_roles(X.assign(Subject=subjects, SpeakerAge=SPEAKER), y).groups == []
    for words in (rng.choice(np.unique(subjects), 1200), rng.zipf(1.6, 1200)):
        assert (
            assign_roles(X.assign(Subject=[f"{word}x"[::-1] + "x" for word in words]), y).groups
            == []
        )
    initials = rng.choice([a + b for a in "ABCDE" for b in "WXYZ"], 1200)
    assert assign_roles(X.assign(Subject=initials), y).group_names == ["Subject"]


def test_participants_are_crossed_with_items(X, y):
    X = X.assign(Item=np.arange(1200) % 40, Participant=SPEAKER)
    roles = assign_roles(X.assign(Condition=X["Item"] % 2), y)
    assert roles.group_names == ["Participant", "Item"]
    assert roles.between == {"Condition": {1}}


@pytest.mark.parametrize("group_column", [None, "speaker"])
def test_a_row_without_a_speaker_falls_back_on_its_document(X, y, group_column):
    X = X.assign(document=SPEAKER, speaker=np.where(SPEAKER < 3, SPEAKER + 9, np.nan))
    roles = assign_roles(X, y, group_column=group_column)
    assert [codes.tolist() for codes in roles.groups] == [SPEAKER.tolist()]
    assert list(roles.data) == ["Given", "Length"]


def test_a_group_may_be_held_fixed_too(X, y):
    X = X.assign(Speaker=SPEAKER)
    assert "Speaker" in assign_roles(X, y, groups=SPEAKER).held_fixed
    roles = assign_roles(X, y, group_column="Speaker", adjust={"Given": ["Speaker"]})
    assert roles.adjust == {"Given": ["Speaker"]} and roles.held_fixed == ["Speaker"]


def test_a_slip_leaves_a_property_of_speakers_and_is_named(X, y):
    X = X.assign(Speaker=SPEAKER, Sex=np.where(SPEAKER % 2, "m", "f"), Age=20 + SPEAKER)
    X.loc[5, "Sex"], X.loc[77, "Age"] = "m", 2100
    roles = assign_roles(X.set_axis(X.index + 1000), y)
    assert {name: rows.tolist() for name, rows in roles.strays.items()} == {"Sex": [5], "Age": [77]}
    frame = roles.frame().set_index("column")
    assert frame["compared"][["Given", "Sex", "Age"]].str[0].tolist() == ["w", "b", "b"]
    assert "1005" in frame["reason"]["Sex"]


def test_priming_by_name_by_labels_or_by_order(X, y, rng):
    previous = y.groupby(SPEAKER).shift()
    X = X.assign(
        PrevOrder=rng.choice(["a", "b"], 1200),
        Heard=rng.choice(["joined", "split", "none"], 1200),
        Before=previous.map({"joined": 0, "split": 1}),
        previous_distance=rng.integers(1, 50, 1200),
        PrevWord=rng.choice(["a", "the"], 1200),
        Recoded=y,
        SecondCoder=y.mask(rng.random(1200) < 0.1, "split"),
    )
    assert assign_roles(X, y, groups=SPEAKER).priming == ["PrevOrder", "Heard", "Before"]
    assert assign_roles(X, y, groups=SPEAKER, priming="PrevWord").priming == ["PrevWord"]


def test_yes_and_no_do_not_make_a_column_priming(X, y):
    assert assign_roles(X, pd.Series(np.where(y == "split", "yes", "no"))).priming == []
