import numpy as np
import pytest

from weaklabel.datasets import make_bars
from weaklabel.errors import InputError


def test_each_image_has_two_tags_and_its_share_of_background():
    X, Y, tags, backgrounds, _ = make_bars(2000, background=0.25, random_state=0)
    assert set(X.sum(1)) == {25}
    assert set(Y.sum(1)) == {2}
    expected = 0.75 * (tags[0] + tags[1:].mean(0)) / 2 + 0.25 * backgrounds.mean(0)
    np.testing.assert_allclose(X[Y[:, 0] == 1].mean(0) / 25, expected, atol=0.006)


def test_each_of_twelve_bars_belongs_to_three_tags():
    images = make_bars(1).tag_patterns.reshape(9, 6, 6) > 0
    assert images.all(1).sum(0).tolist() == images.all(2).sum(0).tolist() == [3] * 6


def test_an_impossible_share_is_refused():
    with pytest.raises(InputError, match="background"):
        make_bars(background=50)


def test_varied_images_mix_their_own_bars_unevenly():
    even, varied = (
        make_bars(20, n_tokens=5000, background=0, varied=v, random_state=0) for v in (False, True)
    )
    expected = 5000 * even.Y @ even.tag_patterns / 2
    assert not varied.X[expected == 0].any()
    assert np.abs(varied.X - expected).mean() > 3 * np.abs(even.X - expected).mean()
