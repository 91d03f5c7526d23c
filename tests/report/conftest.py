import numpy as np
import pytest
from support import blob, noisy, save

import salmark


@pytest.fixture(scope="session")
def hostile_names():
    """From the best model to the worst."""
    return ["=1+1", "a_b&c%", "<img src=x>", "[red]", "$x$", "模型", r"_{}\~^#|`--"]


@pytest.fixture(scope="session")
def hostile(tmp_path_factory, hostile_names):
    """Two data sets with photos, whose every name means something to some output. 模型 lacks the second."""
    folder, rng = tmp_path_factory.mktemp("输入"), np.random.default_rng(5)
    for dataset in ("=数据$y$", "b_&%[red]"):
        for image in ("=2+2", "@图", "$z$", "a&b", "e", "f"):
            mask = blob(rng)
            save(folder / "masks" / dataset / f"{image}.png", mask.astype(np.uint8) * 255)
            save(folder / "photos" / dataset / f"{image}.png", rng.integers(0, 256, (*mask.shape, 3), np.uint8))
            for rank, model in enumerate(hostile_names):
                if (model, dataset) != ("模型", "b_&%[red]"):
                    save(folder / str(rank) / dataset / f"{image}.png", noisy(rng, mask, 0.05 + 0.07 * rank))
    maps = {model: folder / str(rank) / "{dataset}" for rank, model in enumerate(hostile_names)}
    return salmark.evaluate(maps, masks=folder / "masks/{dataset}", images=folder / "photos/{dataset}")


@pytest.fixture(scope="session")
def written(hostile, tmp_path_factory):
    """Their output folder, which tests must not change."""
    folder = tmp_path_factory.mktemp("结果")
    hostile.save(folder, highlight="$x$")
    return folder


@pytest.fixture(scope="session")
def twenty():
    """Twenty models on five data sets, from arrays."""
    rng, runs = np.random.default_rng(6), []
    for dataset in "ABCDE":
        masks = [blob(rng, (12, 16)) for _ in range(6)]
        for index in range(20):
            meter = salmark.Meter(model=f"Net {index}", dataset=dataset, measures="mae,s_measure,max_f,mean_f,max_e")
            meter.update([noisy(rng, mask, 0.1 + 0.02 * index) for mask in masks], masks)
            runs.append(meter.compute())
    return salmark.merge(*runs)
