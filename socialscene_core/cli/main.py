"""Finds the command, and turns a user's mistake into one line. Imports only what is asked for."""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from socialscene_core.common.threads import use_one_blas_thread
from socialscene_core.errors import InputError

# Each is a module of this package with `add_arguments(parser)` and `run(args)`.
COMMANDS = {
    "groups": "Find who is in a conversation, at its edge or alone",
    "roles": "Find the taggers and runners in a game of tag",
    "track": "Turn a bag into a table of tracked people",
    "approach": "Drive a simulated robot to join someone's group",
    "label": "Start a data set of your own venue, to correct and train on",
    "train": "Fit a group model to a labelled venue",
    "evaluate": "Score groups or roles against labels",
    "simulate": "Make a labelled scene",
    "render": "Draw a scene with what was found in it",
    "download": "Fetch the camera's pose model from its makers",
}


class _StoreOnce(argparse.Action):
    """Refuses an option that is given twice, where argparse would drop the first value."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._given = False

    def __call__(self, parser: Any, namespace: Any, values: Any, option: Any = None) -> None:
        if self._given and values != getattr(namespace, self.dest):
            hint = "put all its values after one" if self.nargs == "+" else "it takes one value"
            parser.error(f"{option} is given twice: {hint}")
        self._given = True
        setattr(namespace, self.dest, values)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.register("action", None, _StoreOnce)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def _parse(words: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="socialscene", description="What the people in a recording are doing.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary + ".")
        if words and words[0] == name:
            module = import_module(f"socialscene_core.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(words)


def main(words: Sequence[str] | None = None) -> int:
    use_one_blas_thread()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    logging.basicConfig(format="socialscene: %(message)s")
    logging.getLogger("socialscene_core").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        args = _parse(sys.argv[1:] if words is None else words)
        args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print("socialscene:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        print(f"socialscene: {error}: see 'Install' in the README", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
