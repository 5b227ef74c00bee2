"""For pip only: colcon builds with CMakeLists.txt. The metadata is in pyproject.toml."""

from setuptools import find_packages, setup

# The message definitions travel inside the core, which needs them to read and write bags.
setup(
    packages=[*find_packages(include=["socialscene_core*"]), "socialscene_core.msg"],
    package_dir={"socialscene_core.msg": "msg"},
    package_data={
        "": ["*.msg", "definitions/*/*.msg", "models/*.npz", "models/*/*.txt", "py.typed"]
    },
    include_package_data=False,
)
