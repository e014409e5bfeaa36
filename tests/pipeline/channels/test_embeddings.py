import numpy as np
import pytest

from benchmarks import media
from tests.pipeline.channels.scanning import scanned
from weaklabel.pipeline.channels.embeddings import Embeddings

transformers = pytest.importorskip("transformers")
torch = pytest.importorskip("torch")

TINY = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
NETWORKS = {
    "vit": (lambda: transformers.ViTModel(transformers.ViTConfig(**TINY)), 8),
    "resnet": (lambda: transformers.ResNetModel(transformers.ResNetConfig(depths=[1], hidden_sizes=[8])), 8),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_a_model_from_a_folder_gives_the_same_in_bfloat16(name, tmp_path, monkeypatch):
    video = media.still(tmp_path / "a.mkv", media.shapes(3, np.random.default_rng(0)), 1)
    torch.manual_seed(0)
    network, width, found = NETWORKS[name][0](), NETWORKS[name][1], []
    for bfloat16 in (False, True):
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda answer=bfloat16: answer)
        network.save_pretrained(folder := tmp_path / str(bfloat16))
        transformers.ViTImageProcessor().save_pretrained(folder)
        found.append(scanned(Embeddings(model=str(folder), short_side=48), video).values)
    assert found[0].shape == (2, width)
    np.testing.assert_allclose(*found, atol=0.03)


def test_the_default_model_sees_shapes(tmp_path):
    random = np.random.default_rng(0)
    videos = [
        media.still(tmp_path / f"{n}.mkv", media.shapes(k, random), 0.4) for n, k in enumerate([3, 3, 40])
    ]
    one, alike, other = (scanned(Embeddings(), video).values[0] for video in videos)
    assert one @ alike > one @ other
