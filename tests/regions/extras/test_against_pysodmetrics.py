"""Expected values come from PySODMetrics 1.6.2, run live, with its edge counts widened from float16."""

import cv2
import numpy as np
import pytest
from scipy import ndimage
from support import blob, noisy, save

import salmark

FAMILIES = ("confusion", "si_f", "si_mae", "msiou", "hce", "context", "camouflage_context")
CURVES = ("iou", "dice", "f1", "f", "precision", "recall", "specificity", "fpr", "accuracy", "ber")


def generated_cases():
    """Awkward scenes: speckle, holes, objects at the border, thin lines, blank maps and an empty mask."""
    rng = np.random.default_rng(7)

    def clouds(shape, smoothness):
        return ndimage.gaussian_filter(rng.normal(size=shape), smoothness)

    masks = [clouds(shape, smoothness) > 0 for shape, smoothness in [((61, 83), 2), ((90, 70), 6), ((40, 530), 9)]]
    masks += [blob(rng, (97, 113)), rng.random((9, 12)) < 0.3, np.zeros((20, 30), bool)]
    for spot in (np.s_[5, 3:20], np.s_[2:17, 0], np.s_[7, 7]):
        masks.append(np.zeros((20, 30), bool))
        masks[-1][spot] = True
    for mask in masks:
        smooth = cv2.normalize(clouds(mask.shape, 3), None, 30, 200, cv2.NORM_MINMAX).astype(np.uint8)
        photo = cv2.GaussianBlur(rng.integers(0, 256, (*mask.shape, 3), np.uint8), (5, 5), 0)
        yield mask, np.stack([noisy(rng, mask, 0.3), smooth, np.zeros_like(smooth)]), photo


@pytest.fixture(scope="module", params=["sod", "generated"])
def compared(request, peer):
    is_real = request.param == "sod"
    cases = [case[1:] for case in request.getfixturevalue("sod_cases")] if is_real else list(generated_cases())
    return cases, peer(cases, *FAMILIES)


def pairs_of(cases, expected):
    for (mask, maps, photo), by_model in zip(cases, expected, strict=True):
        for saliency, scores in zip(maps, by_model, strict=True):
            yield saliency, mask, photo, scores


def simplify_alike(*versions):
    """OpenCV 4.11 measures a point's distance to the line, and 4.14 and 5.1 to the segment."""
    releases = {tuple(map(int, version.split(".")[:2])) for version in versions}
    return len(releases) == 1 or min(releases) >= (4, 14)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_image_agrees(compared, family):
    cases, expected = compared
    if family == "hce" and not simplify_alike(cv2.__version__, expected["opencv"]):
        pytest.skip(f"OpenCV {cv2.__version__} may simplify polygons unlike the peer's {expected['opencv']}")
    for saliency, mask, photo, scores in pairs_of(cases, expected[family]):
        wanted = {name: value for name, value in scores.items() if "dynamic" not in name and "kappa" not in name}
        found = salmark.score(saliency, mask=mask, image=photo, protocol="pysodmetrics", measures=list(wanted))
        assert found == pytest.approx(wanted, abs=1e-6)


def test_confusion_curves_agree(compared, curve_of):
    cases, expected = compared
    for saliency, mask, _, scores in pairs_of(cases, expected["confusion"]):
        for name in CURVES:
            np.testing.assert_allclose(curve_of(f"mean_{name}", saliency, mask), scores[f"dynamic_{name}"], atol=1e-9)


def test_multiscale_curves_agree(peer, sod_cases, curve_of):
    _, mask, maps, photo = sod_cases[0]
    # PySODMetrics takes seconds for one curve at full size.
    cases = [(mask[::5, ::5], maps[2:, ::5, ::5], photo), next(generated_cases())]
    for saliency, mask, _, scores in pairs_of(cases, peer(cases, "msiou_curve")["msiou_curve"]):
        np.testing.assert_allclose(curve_of("mean_msiou", saliency, mask), scores["dynamic_msiou"], atol=1e-9)


def test_data_set_figures_agree_per_image_and_pooled(peer, sod_cases, sod_models, tmp_path):
    for case in sod_cases:
        save(tmp_path / f"{case.name}.png", case.mask)
    expected = peer([case[1:] for case in sod_cases], "confusion", "pooled")
    names = [f"{mode}_{name}" for name in CURVES for mode in ("max", "mean", "binary")]
    per_image, pooled = (
        salmark.evaluate(
            sod_models,
            masks=tmp_path,
            protocol="pysodmetrics",
            measures=names,
            averaging=averaging,
            missing="common",
            workers=1,
            progress=False,
        )
        for averaging in ("per-image", "pooled")
    )
    for index, model in enumerate(sod_models):
        for name in CURVES:
            curve = np.mean([by_model[index][f"dynamic_{name}"] for by_model in expected["confusion"]], axis=0)
            assert per_image.value(f"max_{name}", model=model) == pytest.approx(curve.max(), abs=1e-9)
            assert per_image.value(f"mean_{name}", model=model) == pytest.approx(curve.mean(), abs=1e-9)
            wanted = expected["pooled"][index][f"binary_{name}"]
            assert pooled.value(f"binary_{name}", model=model) == pytest.approx(wanted, abs=1e-9)
