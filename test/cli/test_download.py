"""`socialscene download`, with pip pointed at a local folder in place of an index."""

import zipfile

import pytest


@pytest.fixture
def index(tmp_path, monkeypatch):
    folder = tmp_path / "index"
    folder.mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    return folder


def test_a_failed_download_says_why_and_keeps_the_old_model(cli, index, tmp_path):
    model = tmp_path / "model.zip"
    model.write_text("old")
    result = cli("download", "-o", model)
    assert result.code == 1
    assert "could not download mediapipe" in result.err
    assert model.read_text() == "old"


def test_a_wheel_that_is_not_googles_is_refused(cli, index, tmp_path):
    with zipfile.ZipFile(index / "mediapipe-0.10.21-py3-none-any.whl", "w") as wheel:
        about = "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21\n"
        wheel.writestr("mediapipe-0.10.21.dist-info/METADATA", about)
        wheel.writestr("mediapipe-0.10.21.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    result = cli("download", "-o", tmp_path / "model.zip")
    assert result.code == 1
    assert "not the file that Google published" in result.err
    assert not (tmp_path / "model.zip").exists()
