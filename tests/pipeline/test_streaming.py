import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from weaklabel.datatypes import TimedFeatures
from weaklabel.pipeline.channels.base import Channel
from weaklabel.pipeline.encoders import Mean
from weaklabel.pipeline.instances.snippets import Snippets
from weaklabel.pipeline.passages import PASSAGE_SECONDS, PassageCutter, pack, unpack
from weaklabel.pipeline.timeline import Passage, Timeline


@given(st.integers(1, 600), st.sampled_from([0.2, 0.5, 3.0]), st.integers(1, 3))
def test_streamed_snippets_hold_exactly_their_features(n_frames, step, steps):
    duration, random = n_frames / 25, np.random.default_rng(n_frames)
    features = TimedFeatures.unplaced(random.uniform(0, duration, 80), random.random((80, 3), np.float32))
    cutter, arrival = PassageCutter(bulky=False), np.ceil(features.seconds + random.uniform(0, 1, 80))
    for second in range(int(arrival.max()) + 1):
        cutter.add(features[arrival == second])
        cutter.cut_until(min(second, duration) - 1)
    cutter.finish(duration)
    passages = (
        Passage(min(PASSAGE_SECONDS * (number + 1), duration), (1, 1), {"a": unpack(arrays)})
        for number, arrays in enumerate(cutter.ready)
    )
    (encoder := Mean(Channel())).fit(features.values, 0)
    pooled = list(Snippets(step=step, steps=steps).pool(Timeline(passages, id), {"a": encoder}))
    assert (pooled[0][0].start, pooled[-1][0].end) == (0, duration)
    for region, sums in pooled:
        inside = (region.start <= features.seconds) & (features.seconds < region.end)
        np.testing.assert_allclose(sums["a"], features.values[inside].sum(axis=0), rtol=1e-5)


def test_bulky_values_round_to_within_half_a_level():
    values = np.random.default_rng(0).normal(size=(50, 4)).astype(np.float32) * np.float32([1, 100, 1e-3, 0])
    stored = pack(TimedFeatures.unplaced(np.zeros(50), values), bulky=True)
    assert stored["values"].dtype == np.uint8
    assert (np.abs(unpack(stored).values - values) <= np.ptp(values, axis=0) / 509).all()
