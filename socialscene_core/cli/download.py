"""`socialscene download`: fetch the pose model that camera_node runs."""

import argparse
import logging
from pathlib import Path

from socialscene_core.common.files import check_outputs
from socialscene_core.perception.camera import download

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help=f"The file to write. The default is the one that camera_node reads: "
        f"{download.default_path()}",
    )


def run(args: argparse.Namespace) -> None:
    path = args.output or download.default_path()
    if not args.output:
        path.parent.mkdir(parents=True, exist_ok=True)
    check_outputs([path], [])
    download.download(path)
    _log.info("Google's BlazePose (Apache-2.0) is in %s", path)
