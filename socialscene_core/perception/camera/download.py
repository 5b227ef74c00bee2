"""The pose model's file: where it is kept, how it is fetched from Google, and what it holds."""

import hashlib
import os
import subprocess
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

from socialscene_core.common.files import atomic_write
from socialscene_core.errors import InputError

# The last release that we know to carry the models. Installing it would pin NumPy below 2, so we
# only unpack it, and one platform's wheel serves all.
_RELEASE = "mediapipe==0.10.21"
_ONE_WHEEL = ("--only-binary=:all:", "--platform=manylinux_2_28_x86_64", "--python-version=3.11")
_WHEEL_SHA256 = "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"

# The detector and the landmark network, as Google's .task bundles and its wheel name them.
_IN_BUNDLE = ("pose_detector.tflite", "pose_landmarks_detector.tflite")
_IN_WHEEL = (
    "mediapipe/modules/pose_detection/pose_detection.tflite",
    "mediapipe/modules/pose_landmark/pose_landmark_full.tflite",
)
_ADVICE = (
    "run `socialscene download`, or set pose_model to one of Google's pose_landmarker .task files"
)


def default_path() -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(cache, "socialscene", "blazepose.zip")


def read_networks(path: Path) -> tuple[bytes, bytes]:
    """The detector and the landmark network, from our download, a .task bundle or the wheel."""
    if not path.is_file():
        raise InputError(f"there is no pose model at {path}: {_ADVICE}")
    try:
        with zipfile.ZipFile(path) as archive:
            detector, landmarks = _IN_WHEEL if _IN_WHEEL[0] in archive.namelist() else _IN_BUNDLE
            return archive.read(detector), archive.read(landmarks)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError) as error:
        raise InputError(f"{path} is damaged or is not a pose model: {_ADVICE}") from error


def download(path: Path) -> None:
    """Fetch the networks through pip, so that the user's index and proxy settings hold."""
    with atomic_write(path) as draft, tempfile.TemporaryDirectory() as folder:
        command = ["pip", "download", "--no-deps", *_ONE_WHEEL, "--dest", folder, _RELEASE]
        pip = subprocess.run([sys.executable, "-m", *command], capture_output=True, text=True)
        if pip.returncode:
            why = pip.stderr.strip().rpartition("\n")[2]
            raise InputError(f"pip could not download {_RELEASE}: {why}")
        wheel = next(Path(folder).glob("*.whl"))
        if hashlib.sha256(wheel.read_bytes()).hexdigest() != _WHEEL_SHA256:
            raise InputError(f"{wheel.name} is not the file that Google published")
        with zipfile.ZipFile(draft, "w") as archive:
            for name, network in zip(_IN_BUNDLE, read_networks(wheel), strict=True):
                archive.writestr(name, network)
