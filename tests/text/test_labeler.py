import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from weaklabel.errors import InputError
from weaklabel.metrics import f_measure, mean_average_precision
from weaklabel.text import DescriptionLabeler, topic_space

WORDS = {
    "swim": "pool water lane goggles splash stroke cap",
    "cook": "kitchen pan onion stove recipe knife oil",
    "ski": "snow slope mountain lift poles powder helmet",
    "paint": "brush canvas colour easel wall palette roller",
    "other": "office desk meeting phone chair paper window",
}
NAMES = list(WORDS)[:4]


def collection(n=120, most=1, kinds=5):
    """Descriptions of up to `most` things each, which they name a third of the time."""
    rng = np.random.default_rng(0)
    texts, truth = [], np.zeros((n, len(WORDS)), bool)
    for row in truth:
        row[rng.choice(kinds, rng.integers(1, most + 1))] = True
        words = ["A person is"]
        for name in np.array(list(WORDS))[row]:
            words += [*rng.choice(WORDS[name].split(), 4), *[name] * (rng.random() < 1 / 3)]
        texts.append(" ".join(words))
    return texts, truth[:, :4]


TEXTS, TRUTH = collection()


@pytest.fixture(autouse=True)
def few_chains(monkeypatch):
    monkeypatch.setattr(topic_space, "_CHAINS", (4, 4))


def fit(texts=TEXTS, names=NAMES, events=None, **settings):
    return DescriptionLabeler(names, random_state=0, **settings).fit(texts, events)


@pytest.mark.parametrize(("most", "kinds"), [(1, 5), (3, 5), (1, 2)], ids=["one each", "several", "common"])
def test_it_finds_the_descriptions_that_lack_the_name(most, kinds):
    texts, truth = collection(most=most, kinds=kinds)
    labeler, truth = fit(texts, NAMES[:kinds]), truth[:, :kinds]
    assert f_measure(truth.T, labeler.crude_labels_.T) < 0.6
    assert f_measure(truth.T, labeler.labels_.T == 1) > 0.85
    assert mean_average_precision(truth, labeler.scores_) > 0.95
    assert (labeler.labels_[truth] == 0).mean() < 0.05 < 0.6 < (labeler.labels_[~truth] == 0).mean()
    np.testing.assert_allclose(labeler.topics_.sum(axis=1), 1, rtol=1e-5)


@pytest.mark.parametrize("measure", ["topics", "wikipedia"])
def test_the_papers_measures_take_the_top_n(measure):
    articles = [f"{name} {words}" for name, words in WORDS.items()]
    labeler = fit(measure=measure, corpus=articles, top_n=15, n_topics=5)
    assert mean_average_precision(TRUTH, labeler.scores_) > 0.9
    top = labeler.scores_ >= np.sort(labeler.scores_, axis=0)[-15]
    np.testing.assert_array_equal(labeler.labels_ == 1, top | (labeler.crude_labels_ == 1))


def test_crude_labels_need_every_stem_and_follow_the_event_rule():
    texts = ["He was Riding horses.", "a horse", "a ride", "a cake", "a horse"]
    labeler = fit(texts, ["ride a horse"], ["race", "race", None, "party", ""], measure="crude")
    np.testing.assert_array_equal(labeler.labels_[:, 0], [1, np.nan, 0, 0, 0])


@pytest.mark.parametrize("measure", ["fusion", "topics", "crude"])
def test_empty_descriptions_keep_their_rows_as_unknown(measure):
    blanks = ["", None, float("nan"), " \n", "the ..."]
    padded, plain = fit([*blanks, *TEXTS], measure=measure), fit(measure=measure)
    assert np.isnan([padded.labels_[:5], padded.scores_[:5], padded.crude_labels_[:5]]).all()
    np.testing.assert_array_equal(padded.labels_[5:], plain.labels_)


@pytest.mark.parametrize("measure", ["fusion", "topics", "crude"])
def test_an_unrelated_name_is_reported_until_it_has_a_synonym(measure):
    names = ["bathe", "water polo", "cook"]
    labeler = fit(names=names, measure=measure)
    assert labeler.unrelated_ == names[:2]
    assert np.isnan(labeler.labels_[:, :2]).all()
    labeler = fit(names=names, measure=measure, synonyms={"Bathe": ["swimming"]})
    assert labeler.unrelated_ == ["water polo"]
    assert TRUTH[labeler.labels_[:, 0] == 1, 0].mean() > 0.9


def test_an_extra_corpus_links_a_name_that_no_description_uses():
    texts = [text.replace("swim", "") for text in TEXTS]
    assert fit(texts).unrelated_ == ["swim"]
    assert f_measure([TRUTH[:, 0]], [fit(texts, corpus=TEXTS).labels_[:, 0] == 1]) > 0.85


def test_roles_do_not_compete_with_actions():
    labeler = fit(roles=["cook"])
    assert (labeler.names_[-1], labeler.kinds_[-2:]) == ("cook", ["action", "role"])
    assert (labeler.labels_[TRUTH[:, 1]][:, [1, 4]] == 1).mean() > 0.9


def test_results_do_not_depend_on_the_workers():
    labeler = fit()
    np.testing.assert_array_equal(clone(labeler).set_params(n_jobs=2).fit(TEXTS).scores_, labeler.scores_)


@pytest.mark.parametrize(
    ("language", "name", "text", "other"),
    [
        ("french", "plonger", "Elles PLONGENT, il plongeait.", "Il plombe."),
        ("spanish", "año", "un an\u0303o", "ano"),
        ("russian", "плавать", "Она плавала", "Она плакала"),
        ("turkish", "\u0131ş\u0131k", "IŞIK", "işik"),
        ("hindi", "नाच", "वह नाचता है", "वह नीच है"),
        ("other", "游泳", "他在游泳。", "他在旅游。"),
        ("other", "ダンス", "彼はﾀﾞﾝｽをする", "彼はタンスを買う"),
        ("english", "put down", "She puts it down.", "She puts it up."),
    ],
)
def test_names_are_found_in_any_script(language, name, text, other):
    assert fit([text, other], [name], measure="crude", language=language).labels_.tolist() == [[1], [0]]


@pytest.mark.filterwarnings("error")
@given(
    texts=st.lists(st.lists(st.sampled_from(["swim", "cook", "pan", "the", "é"])).map(" ".join), max_size=6),
    measure=st.sampled_from(["fusion", "topics", "wikipedia", "crude"]),
)
def test_a_name_that_is_used_is_present_however_little_text_there_is(texts, measure):
    labeler = fit(texts, ["swim", "cook", "the"], measure=measure, corpus=["pan"])
    named = np.reshape([["swim" in text, "cook" in text] for text in texts], (-1, 2)).astype(bool)
    assert (labeler.labels_[:, :2][named] == 1).all()
    assert "the" in labeler.unrelated_
    assert not np.isinf(labeler.scores_).any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"texts": "one text"}, "list of strings"),
        ({"texts": ["a", 3]}, "item 1 is 3"),
        ({"names": []}, "from 1 to"),
        ({"names": ["Swim", "swim"]}, "listed 2 times"),
        ({"events": ["a"]}, "120 descriptions but 1 events"),
        ({"measure": "topic"}, "did you mean 'topics'"),
        ({"measure": "wikipedia"}, "needs a corpus"),
        ({"language": "frensh"}, "did you mean 'french'"),
        ({"synonyms": {"swum": ["bathe"]}}, "did you mean 'swim'"),
        ({"synonyms": {"swim": "bathe"}}, "list of strings"),
        ({"top_n": 0}, "top_n"),
    ],
)
def test_bad_input_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        fit(**settings)


def test_embeddings_join_in_and_do_not_depend_on_the_batch(tmp_path):
    transformers = pytest.importorskip("transformers")
    from weaklabel.text.embeddings import embed

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *WORDS, *" ".join(WORDS.values()).split()]
    transformers.set_seed(0)
    transformers.BertTokenizer({word: i for i, word in enumerate(words)}).save_pretrained(tmp_path)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    transformers.BertModel(transformers.BertConfig(vocab_size=64, **shape)).save_pretrained(tmp_path)
    texts = ["pool water lane", "ski", "snow " * 999, "ski", "pan oil knife"]
    vectors = embed(texts, str(tmp_path))
    np.testing.assert_allclose(vectors, [embed([text], str(tmp_path))[0] for text in texts], atol=1e-5)
    labeler = fit(["", *TEXTS], measure="embeddings", model=str(tmp_path))
    assert mean_average_precision(TRUTH, labeler.scores_[1:]) > 0.9
    assert not np.allclose(labeler.scores_[1:], fit().scores_)
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="cannot load"):
        embed(texts, str(tmp_path / "empty"))
