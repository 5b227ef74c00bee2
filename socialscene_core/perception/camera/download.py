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

# The last release that is known to contain the networks. Installing it would pin NumPy below 2, so
# it is only unpacked. The wheel for one platform therefore works on all.
_RELEASE = "mediapipe==0.10.21"
_PIP_OPTIONS = ("--only-binary=:all:", "--platform=manylinux_2_28_x86_64", "--python-version=3.11")
_WHEEL_SHA256 = "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"

# The file names of the detector and of the landmark network, in a .task bundle and in the wheel.
_BUNDLE_FILES = ("pose_detector.tflite", "pose_landmarks_detector.tflite")
_WHEEL_FILES = (
    "mediapipe/modules/pose_detection/pose_detection.tflite",
    "mediapipe/modules/pose_landmark/pose_landmark_full.tflite",
)
_HOW_TO_FIX = (
    "run `socialscene download`, or set pose_model to one of Google's pose_landmarker .task files"
)


def default_path() -> Path:
    """Where `socialscene download` saves the model, and where camera_node looks for it."""
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(cache, "socialscene", "blazepose.zip")


def read_networks(path: Path) -> tuple[bytes, bytes]:
    """The detector and the landmark network, from a download, a .task bundle or the wheel."""
    if not path.is_file():
        raise InputError(f"there is no pose model at {path}: {_HOW_TO_FIX}")
    try:
        with zipfile.ZipFile(path) as archive:
            is_wheel = _WHEEL_FILES[0] in archive.namelist()
            detector, landmarks = _WHEEL_FILES if is_wheel else _BUNDLE_FILES
            return archive.read(detector), archive.read(landmarks)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError) as error:
        raise InputError(f"{path} is damaged or is not a pose model: {_HOW_TO_FIX}") from error


def download(path: Path) -> None:
    """Save the networks at `path`. pip fetches them, so the user's index and proxy apply."""
    with atomic_write(path) as draft, tempfile.TemporaryDirectory() as folder:
        command = ["pip", "download", "--no-deps", *_PIP_OPTIONS, "--dest", folder, _RELEASE]
        pip = subprocess.run([sys.executable, "-m", *command], capture_output=True, text=True)
        if pip.returncode:
            reason = pip.stderr.strip().rpartition("\n")[2]
            raise InputError(f"pip could not download {_RELEASE}: {reason}")
        wheel = next(Path(folder).glob("*.whl"))
        if hashlib.sha256(wheel.read_bytes()).hexdigest() != _WHEEL_SHA256:
            raise InputError(f"{wheel.name} is not the file that Google published")
        with zipfile.ZipFile(draft, "w") as archive:
            for name, network in zip(_BUNDLE_FILES, read_networks(wheel), strict=True):
                archive.writestr(name, network)
