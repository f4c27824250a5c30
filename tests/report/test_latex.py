import pandas as pd
import pytest

from skcausal_ling.report import curves_table, effects_table, to_latex


def body(*cells):
    return to_latex(pd.DataFrame({"level": cells})).splitlines()[5:-2]


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        (r"\input{x} 5% & $", r"\textbackslash{}input\{x\} 5\% \& \$"),
        ("< .001", "$<$ .001"),
        ("\"that\" vs 'that'", "“that” vs ‘that'"),
        ("'s vs 't", "'s vs 't"),
        ("a--b ,, N''", r"a-\/-b ,\/, N'\/'"),
        ("!`", r"!\textasciigrave{}"),
        ("w^2", r"w\textasciicircum{}2"),
        ("∅ ≥3 α", r"$\emptyset$ $\geq$3 $\alpha$"),
        ("þæt", r"{\fontencoding{T1}\selectfont þ}æt"),
        ("ðə", "ðə"),
        ("καλά", "καλά"),
    ],
)
def test_text_prints_as_it_was_typed(text, latex):
    assert body(text) == [rf"{latex} \\"]


@pytest.mark.parametrize(("text", "needed"), [("ə", True), ("да", True), ("∅ ŋ één", False)])
def test_the_first_comment_says_when_pdflatex_will_not_do(text, needed):
    comment = to_latex(pd.DataFrame({"level": [text]})).splitlines()[0]
    assert comment.startswith("%")
    assert ("XeLaTeX" in comment) == needed


def test_the_terms_of_a_curve_are_mathematics(effects):
    table = pd.concat([curves_table(effects)[:1]] * 2).assign(Term=["log(w+0.5)^2", "w"])
    assert all(term in to_latex(table) for term in (r"$\log(w+0.5)^{2}$", "$w$"))


def test_a_wide_table_is_narrowed_and_loses_no_word(effects):
    table = effects_table(effects).query("Variable != 'noise'")
    table["Comparison"] = "pronominal vs nonpronominal"
    latex = to_latex(table)
    rows = [line.removesuffix(r" \\").split(" & ") for line in latex.splitlines() if " & " in line]
    printed = pd.DataFrame(rows).map(lambda cell: len(cell.replace("$", "")))
    assert printed.max().sum() <= 77
    assert all(rf"\textbf{{{name}}}" in latex for name in ("animacy", "pronoun"))
    assert " ".join(row[0] for row in rows).split() == [
        "Comparison",
        *" ".join(table["Comparison"]).split(),
    ]
