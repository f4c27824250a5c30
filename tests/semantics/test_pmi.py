import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse
from scipy.stats import chi2_contingency
from sklearn.utils.estimator_checks import parametrize_with_checks

from skcausal_ling import PMIWeighter

COUNTS = np.array([[10, 0, 3, 1], [2, 7, 0, 1], [0, 1, 9, 4]])


@parametrize_with_checks([PMIWeighter()])
def test_estimator_checks(estimator, check):
    check(estimator)


@given(
    arrays(int, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 9)),
    st.sampled_from(["ppmi", "pmi", "local"]),
    st.sampled_from([1, 2.5]),
    st.sampled_from([1, 0.75]),
)
def test_equals_the_formula(counts, weighting, shift, smoothing):
    totals = counts.sum(axis=0) ** smoothing
    expected = np.zeros(counts.shape)
    for i, j in zip(*counts.nonzero(), strict=True):
        pmi = np.log(counts[i, j] / counts[i].sum() / (totals[j] / totals.sum())) - np.log(shift)
        expected[i, j] = {"ppmi": max(pmi, 0), "pmi": pmi, "local": counts[i, j] * pmi}[weighting]
    weighter = PMIWeighter(weighting, shift=shift, smoothing=smoothing)
    np.testing.assert_allclose(weighter.fit_transform(counts), expected, atol=1e-10)
    weights = weighter.fit_transform(sparse.csc_array(counts))
    np.testing.assert_allclose(weights.toarray(), expected, atol=1e-10)


def test_log_likelihood_is_the_signed_g_test():
    weights = PMIWeighter("log_likelihood").fit_transform(COUNTS)
    for i, j in zip(*COUNTS.nonzero(), strict=True):
        cell, word, context = COUNTS[i, j], COUNTS[i].sum(), COUNTS[:, j].sum()
        table = [[cell, word - cell], [context - cell, COUNTS.sum() - word - context + cell]]
        test = chi2_contingency(table, correction=False, lambda_="log-likelihood")
        sign = np.sign(cell - test.expected_freq[0, 0])
        assert weights[i, j] == pytest.approx(sign * test.statistic)


@pytest.mark.parametrize("weighting", ["ppmi", "pmi", "local", "log_likelihood"])
def test_new_words_get_finite_weights(weighting):
    weighter = PMIWeighter(weighting).fit([[1, 2, 0], [3, 1, 0]])
    weights = weighter.transform([[0, 0, 0], [0, 0, 5], [900, 1, 7]])
    assert np.isfinite(weights).all()
    assert not weights[:2].any()
    assert weights[2, 0] > 0


def test_given_marginals_free_a_word_from_the_others():
    alone = PMIWeighter(marginals=COUNTS.sum(axis=0)).fit_transform(COUNTS[:1])
    np.testing.assert_allclose(alone, PMIWeighter().fit_transform(COUNTS)[:1])


def test_repeated_sparse_entries_add_up_and_the_input_is_untouched():
    counts = sparse.csr_matrix(([1.0, 2.0, 1.0, 4.0], [0, 0, 1, 1], [0, 3, 4]))
    weights = PMIWeighter().fit_transform(counts)
    np.testing.assert_allclose(weights.toarray(), PMIWeighter().fit_transform([[3, 1], [0, 4]]))
    assert counts.toarray().tolist() == [[3, 1], [0, 4]]


def test_a_frame_keeps_its_labels():
    counts = pd.DataFrame(COUNTS, index=list("abc"), columns=list("wxyz"))
    weights = PMIWeighter().fit_transform(counts)
    assert weights.loc["a", "w"] == pytest.approx(np.log(10 / 14 / (12 / 38)))


@pytest.mark.parametrize(
    "options",
    [
        {"weighting": "tfidf"},
        {"shift": 0},
        {"smoothing": 2},
        {"marginals": [1, 2]},
        {"shift": 2, "weighting": "log_likelihood"},
    ],
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        PMIWeighter(**options).fit(COUNTS)


def test_marginals_are_matched_to_a_frame_by_label():
    counts = pd.DataFrame([[1, 5, 0], [2, 1, 9]], columns=["a", "b", "c"])
    backwards = PMIWeighter(marginals=counts.sum()[::-1]).fit_transform(counts)
    pd.testing.assert_frame_equal(backwards, PMIWeighter().fit_transform(counts))
