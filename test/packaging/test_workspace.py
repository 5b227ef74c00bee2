"""A plain colcon workspace, outside the checkout, that also holds a user's package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("socialscene.msg")

ROOT = Path(__file__).parents[2]
OUR_BUILD = tuple(
    str(ROOT / ".run" / os.environ.get("SOCIALSCENE_ROS", "") / part)
    for part in ("install", "source")
)


def without_our_build(env):
    return {
        name: os.pathsep.join(p for p in value.split(os.pathsep) if not p.startswith(OUR_BUILD))
        for name, value in env.items()
    }


@pytest.mark.parametrize("options", [[], ["--symlink-install"]], ids=["copied", "symlinked"])
def test_a_users_package_builds_against_ours_and_hears_it(ros, tmp_path, options):
    shutil.copytree(ROOT, tmp_path / "src" / "socialscene", ignore=shutil.ignore_patterns(".*"))
    shutil.copytree(ROOT / "test" / "packaging" / "greeter", tmp_path / "src" / "greeter")
    ros.env = without_our_build(ros.env)

    def inside(*command):
        return [
            "bash",
            "-c",
            f'cd {tmp_path} && . install/local_setup.bash && exec "$@"',
            "-",
            *command,
        ]

    def output(command):
        done = subprocess.run(command, cwd=tmp_path, env=ros.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    python = f"-DPython3_EXECUTABLE={sys.executable}"
    output([sys.executable, "-m", "colcon", "build", *options, "--cmake-args", python])
    assert output(inside("count_members")) == "2 1\n"
    output(inside("socialscene", "simulate", "mingle", "--duration", "2", "-o", "party"))
    output(inside("socialscene", "groups", "party", "-o", "party.mcap"))
    assert ",member," in output(inside("socialscene", "groups", "party.mcap"))

    bringup = "install/socialscene/lib/socialscene/bringup"
    ros.spawn(inside(bringup, "--ros-args", "-p", "nodes:=[scene_node, group_node]"))
    greeter = ros.spawn(inside("greet"))
    ros.wait_for(lambda: greeter.popen.poll() == 0)
    assert "hello" in greeter.output
