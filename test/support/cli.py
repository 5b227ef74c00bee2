"""The command line, run in the test's own process."""

import csv
import io
from typing import NamedTuple

from socialscene_core.cli.main import main


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        """Standard output, read as CSV, of a command that must have succeeded."""
        assert self.code == 0, self.err
        return read_rows(self.out)

    @property
    def refusal(self):
        """The one line of a command that must have failed."""
        assert self.code != 0, self.out
        assert len(self.err.splitlines()) == 1, self.err
        return self.err


def read_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def run_cli(words, capsys, caplog):
    capsys.readouterr()
    caplog.clear()
    try:
        code = main([str(word) for word in words])
    except SystemExit as stop:
        code = stop.code
    out, err = capsys.readouterr()
    return Result(code, out, "".join(line + "\n" for line in caplog.messages) + err)
