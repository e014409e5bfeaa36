import _thread
import pickle
import threading
import time

import numpy as np
import pytest
from joblib import parallel_config
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from weaklabel.errors import InputError
from weaklabel.metrics import mean_average_precision
from weaklabel.parallel import one_thread
from weaklabel.topics import LDA, VTT, CorrLDA, MultiLabelSVM, plot_topics
from weaklabel.topics.chain import Chain

QUICK = {"n_sweeps": 30, "n_chains": 2, "random_state": 0}
MODELS = {
    "lda": LDA(5, **QUICK),
    "vtt": VTT(**QUICK),
    "paper": VTT(6, procedure="paper", **QUICK),
    "corrlda": CorrLDA(8, **QUICK),
    "svm": MultiLabelSVM(costs=[1], random_state=0),
}
TAGGERS = list(MODELS)[1:]
# Pattern i is words 8 i to 8 i + 7. The first three are tags and the rest are background.
PATTERNS = np.repeat(np.eye(5), 8, axis=1)


def documents(n, seed):
    rng = np.random.default_rng(seed)
    Y = (rng.random((n, 3)) < 0.4).astype(float)
    return rng.poisson(np.column_stack([2 * Y, rng.exponential(2, (n, 2))]) @ PATTERNS), Y


X, Y = documents(60, seed=0)
X[3] = 0
NEW_X, NEW_Y = documents(40, seed=1)


@pytest.fixture(scope="module")
def fitted():
    return {name: clone(model).fit(X, Y) for name, model in MODELS.items()}


def output(model, X):
    return model.transform_chains(X).swapaxes(0, 1) if isinstance(model, LDA) else model.predict_proba(X)


def test_lda_recovers_the_patterns():
    model = LDA(5, n_chains=3, random_state=0).fit(X)
    assert (model.components_ @ PATTERNS.T).max(0).min() > 0.9
    assert model.log_likelihood_.shape == (3, 20)
    assert model.log_likelihood_[:, -1].max() > model.log_likelihood_[:, 0].max()
    assert np.abs(model.transform(X) - model.document_topics_[model.best_chain_]).mean() < 0.03
    words, own_topics = np.flatnonzero(NEW_X[0]), (model.components_ @ PATTERNS.T).argmax(0)
    assert model.token_topics(NEW_X[:1])[words, own_topics[words // 8]].mean() > 0.9


def test_chains_agree_on_structure_more_than_on_noise():
    noise = np.random.default_rng(0).poisson(1, X.shape)
    agreed, unrelated = (
        LDA(5, n_chains=2, alpha=0.1, beta=0.01, random_state=0).fit(counts).chain_agreement()[0, 1]
        for counts in (X, noise)
    )
    assert agreed > 0.8 > unrelated


@pytest.mark.parametrize("name", TAGGERS)
def test_taggers_tag_and_localise(fitted, name):
    model = fitted[name]
    assert model.score(NEW_X, NEW_Y) == pytest.approx(
        mean_average_precision(NEW_Y, model.predict_proba(NEW_X))
    )
    # CorrLDA's tags compete, so it cannot say that a document has none.
    assert model.score(NEW_X, NEW_Y) > (0.8 if name == "corrlda" else 0.9)
    assert (model.predict(NEW_X) == NEW_Y)[NEW_Y.any(1)].mean() > 0.8
    scores = model.score_regions(np.vstack([3 * PATTERNS, np.zeros(40)]))
    assert scores.argmax(0).tolist() == [0, 1, 2]
    np.testing.assert_array_equal(scores[-1], scores.min(0))


@pytest.mark.parametrize("name", TAGGERS)
def test_unknown_labels_are_not_taken_for_absent(name):
    hidden = np.where((Y == 1) & (np.arange(len(Y)) % 2 == 0)[:, None], np.nan, Y)
    hidden = np.column_stack([hidden, np.full(len(Y), np.nan), np.zeros(len(Y)), np.ones(len(Y))])
    probabilities = clone(MODELS[name]).fit(X, hidden).predict_proba(NEW_X)
    assert np.isfinite(probabilities).all()
    assert mean_average_precision(NEW_Y, probabilities[:, :3]) > 0.85
    if name != "corrlda":
        assert probabilities[:, :3][NEW_Y == 1].mean() > 0.65


def test_seeded_topics_stay_with_their_tags(fitted):
    model = fitted["vtt"]
    owners = model.topic_tags_
    assert not model.document_topics_[:, (owners >= 0) & (Y[:, owners] == 0)].any()
    assert not model.relevant_[:, owners < 0].all()
    assert (model.tag_patterns_ @ PATTERNS.T).argmax(1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", MODELS)
def test_results_do_not_depend_on_the_batch_the_format_or_saving(fitted, name):
    model = fitted[name]
    new = np.vstack([NEW_X, np.zeros(40)])
    expected = output(model, new)
    assert len(expected) == len(new)
    assert np.isfinite(expected).all()
    np.testing.assert_array_equal(np.vstack([output(model, [row]) for row in new]), expected)
    rows, words = np.nonzero(new + 1)
    untidy = sparse.csr_matrix((new[:, ::-1].ravel(), words[::-1], np.arange(0, len(rows) + 1, 40)))
    untidy.data.flags.writeable = untidy.indices.flags.writeable = False
    np.testing.assert_array_equal(output(model, untidy), expected)
    arrays = model.to_arrays()
    assert not any(array.dtype.hasobject for array in arrays.values())
    for copy in (clone(model).restore(arrays), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(output(copy, new), expected)


@pytest.mark.parametrize(("name", "backend"), [*((name, "threading") for name in MODELS), ("vtt", "loky")])
def test_results_do_not_depend_on_the_workers(fitted, name, backend):
    with parallel_config(backend=backend):
        model = clone(MODELS[name]).set_params(n_jobs=2).fit(X, Y)
    np.testing.assert_array_equal(output(model, NEW_X), output(fitted[name], NEW_X))


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    ("value", "message"), [(-1, "Negative"), (0.5, "whole"), (np.nan, "NaN"), (np.inf, "inf"), (3e9, "limit")]
)
def test_bad_counts_are_refused(fitted, name, value, message):
    bad = X.astype(float)
    bad[1, 2] = value
    with pytest.raises(InputError, match=message):
        clone(MODELS[name]).fit(bad, Y)
    with pytest.raises(InputError, match=message):
        output(fitted[name], sparse.csc_array(bad))


@pytest.mark.parametrize(
    ("model", "counts", "tags", "message"),
    [
        (LDA(0), X, None, "n_topics"),
        (LDA(alpha=0), X, None, "alpha"),
        (LDA(), 0 * X, None, "no tokens"),
        (VTT(procedure="papre"), X, Y, "did you mean 'paper'"),
        (VTT(), X, Y[1:], "60 documents"),
        (VTT(), X, 2 * Y - 1, "but has -1"),
        (CorrLDA(), X, 0 * Y, "no document has a tag"),
        (MultiLabelSVM(kernels="chi2"), X, Y, "must list"),
        (MultiLabelSVM(), np.ones((10_001, 1)), np.ones((10_001, 1)), "up to 10,000"),
    ],
)
def test_bad_settings_and_tags_are_refused(model, counts, tags, message):
    with pytest.raises(InputError, match=message):
        model.fit(counts, tags)


def test_an_unfitted_model_says_so():
    with pytest.raises(NotFittedError):
        VTT().score_regions(X)


def test_grid_search_over_a_pipeline():
    texts = [" ".join(f"w{word}" for word in np.repeat(np.arange(40), row)) for row in X]
    pipeline = make_pipeline(CountVectorizer(), VTT(n_sweeps=10, n_chains=1, random_state=0))
    assert GridSearchCV(pipeline, {"vtt__n_topics": [1, 8]}, cv=2).fit(texts, Y).best_params_ == {
        "vtt__n_topics": 8
    }


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [
        LDA(3, n_sweeps=5),
        VTT(8, n_sweeps=6, n_chains=1, penalty=0.01),
        CorrLDA(8, n_sweeps=10, n_chains=1),
        MultiLabelSVM(kernels=["chi2"], costs=[1]),
    ],
    ids=lambda model: type(model).__name__,
)
def test_scikit_learns_checks(model):
    with one_thread():
        results = check_estimator(model, on_fail=None)
    failed = {result["check_name"] for result in results if result["status"] == "failed"}
    # That check passes class numbers as a single column, which is a table of one tag here.
    assert failed == (set() if isinstance(model, LDA) else {"check_supervised_y_2d"})


def test_ctrl_c_stops_every_thread(monkeypatch):
    sweep, sweeps, interrupt = Chain.sweep, [], threading.Lock()

    def watched(chain):
        sweep(chain)
        sweeps.append(chain)
        if len(sweeps) > 10 and interrupt.acquire(blocking=False):
            _thread.interrupt_main()

    monkeypatch.setattr(Chain, "sweep", watched)
    with pytest.raises(KeyboardInterrupt):
        LDA(n_sweeps=10**6, n_chains=2, n_jobs=2).fit(X)
    done = len(sweeps)
    time.sleep(0.2)
    assert len(sweeps) <= done + 2


def test_the_plot_shows_every_weight(fitted):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    model = fitted["vtt"]
    ax = plot_topics(model, ["run", r"$\oops$", "sit"], ax=figure.subplots())
    figure.draw_without_rendering()
    topics = [int(label.get_text()) for label in ax.get_xticklabels()]
    np.testing.assert_array_equal(ax.images[0].get_array(), model.coef_[model.best_chain_, topics].T)
    assert (np.diff(model.relevant_[model.best_chain_, topics].astype(int)) <= 0).all()
