import re
import signal
import sys
from pathlib import Path

import pytest

pytest.importorskip("socialscene.msg")

from support.pipes import GroupPipe
from support.scenes import PARTY, people_of

PAGE = Path(__file__).parents[2] / "docs" / "subscribing.md"


def example(language):
    return re.search(f"```{language}\n(.*?)```", PAGE.read_text(), re.S)[1]


def test_the_subscriber_in_the_docs_hears_of_conversations(ros):
    pipe = GroupPipe(ros)
    greeter = ros.spawn([sys.executable, "-c", example("python")])
    ros.wait_for(lambda: "d and e are" in greeter.output, lambda: pipe.send(people_of(PARTY)))
    greeter.stop(signal.SIGKILL)
    assert greeter.output.count("d and e are together") == 1


def test_the_library_example_in_the_docs_finds_the_pair(capsys):
    exec(example("py"))
    assert capsys.readouterr().out.startswith("[0 1]")
