"""Finding models by name, and sending them to other processes."""

import subprocess
import sys

import cloudpickle
import numpy as np
import pytest

from salmark.errors import SalmarkError
from salmark.models import Card, available_models, resolve_model

PHOTO = np.full((2, 4, 3), (51, 102, 204), np.uint8)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A working directory that holds the user's package."""
    folder = tmp_path / "项目"
    (folder / "my_lab").mkdir(parents=True)
    (folder / "my_lab" / "__init__.py").write_text("")
    (folder / "my_lab" / "settings.py").write_text("CHANNEL = 0\n")
    (folder / "my_lab" / "net.py").write_text(
        "from my_lab.settings import CHANNEL\ndef red(rgb):\n    return rgb[..., CHANNEL]\n"
    )
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield folder
    for name in [name for name in sys.modules if name.startswith("my_lab")]:
        del sys.modules[name]


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.PIPE, **options).stdout


def test_listing_cards_imports_nothing_heavy():
    loaded = python(
        "import sys, salmark.models as models\n"
        "print(*(model.card.basis for model in models.available_models().values()), *sys.modules)"
    ).split()
    assert b"biological" in loaded
    assert {b"numba", b"cv2", b"scipy", b"skimage"}.isdisjoint(loaded)


def test_a_built_in_is_found_in_any_case_and_can_be_renamed():
    assert resolve_model("GBVS").name == "gbvs"
    model = resolve_model("baseline=sr", card=Card(real_time=True))
    assert (model.name, model.card.title, model.card.real_time) == ("baseline", "Spectral residual", True)
    assert resolve_model(model) is model


def test_a_function_in_the_working_directory_is_imported_only_to_run(project):
    model = resolve_model("my_lab.net:red")
    assert (model.name, model.card) == ("red", Card())
    assert "my_lab" not in sys.modules
    assert model.predict(PHOTO) == pytest.approx(0.2)


def test_models_run_in_another_process_and_folder(project):
    models = [resolve_model(spec) for spec in ("my_lab.net:red", lambda rgb: rgb[..., 2], "center")]
    expected = [model.predict(PHOTO).tolist() for model in models]
    printed = python(
        "import pickle, sys\nmodels, photo = pickle.load(sys.stdin.buffer)\n"
        "print([model.predict(photo).tolist() for model in models])",
        input=cloudpickle.dumps((models, PHOTO)),
        cwd=project.parent,
    )
    assert printed.decode().strip() == str(expected)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gbsv", "Did you mean 'gbvs'.*package.module:function"),
        (r"C:\nets\net.pth", "Unknown model"),
        ("absent.onnx", "no file absent.onnx"),
        ("absent_module:run", "no module 'absent_module'"),
        ("my_lab.absent:run", "Model 'run'.*my_lab.absent"),
        ("my_lab.net:redd", "Did you mean 'red'"),
        ("my_lab.net:CHANNEL", "not a function"),
        ("my_lab/net.py:red", "write net:red"),
        ("my_lab.net:", "package.module:function"),
        ("a:b=sr", "cannot name a folder"),
    ],
)
def test_a_wrong_name_says_what_to_write(project, spec, message):
    with pytest.raises(SalmarkError, match=message):
        resolve_model(spec).predict(PHOTO)


def test_installed_packages_register_models(project):
    (project / "my_lab" / "offer.py").write_text(
        "from salmark.models import Card, resolve_model\n"
        "MODEL = resolve_model('my_lab.net:red', card=Card(training=True))\n"
    )
    (project / "my_lab-1.0.dist-info").mkdir()
    (project / "my_lab-1.0.dist-info" / "METADATA").write_text("Name: my-lab\nVersion: 1.0\n")
    (project / "my_lab-1.0.dist-info" / "entry_points.txt").write_text(
        "[salmark.models]\nplain = my_lab.net:red\ncarded = my_lab.offer:MODEL\n"
        "broken = my_lab.absent:run\nsr = my_lab.net:red\n"
    )
    sys.path.append(str(project))
    with pytest.warns(UserWarning, match="'broken'.*ModuleNotFoundError"):
        models = available_models()
    assert list(models)[-2:] == ["carded", "plain"]
    assert models["sr"].card.title == "Spectral residual"
    assert (models["carded"].name, models["carded"].card.training) == ("carded", True)
    assert resolve_model("plain").predict(PHOTO) == pytest.approx(0.2)
