"""Points the ROS wheels' CMake files at this environment's Python and NumPy headers.

The wheels name the include folders of the machine that built them. Their generator also exports
ours, which CMake refuses since the environment is inside the source tree.
"""

import re
import sys
import sysconfig
from pathlib import Path

import numpy as np

BUILDERS_PYTHON = r'[^";\s]*/cp3\d+-cp3\d+/'
REPAIRS = {
    BUILDERS_PYTHON + r"include/python[\d.]+": sysconfig.get_path("include"),
    BUILDERS_PYTHON + r'lib/[^";\s]*/numpy/_?core/include': np.get_include(),
    r"PUBLIC (\$\{Python3_INCLUDE_DIRS\}) (\$\{Python3_NumPy_INCLUDE_DIRS\})": (
        r'PUBLIC "$<BUILD_INTERFACE:\1;\2>"'
    ),
}

for path in Path(sys.prefix, "share").glob("*/cmake/*.cmake"):
    text = repaired = path.read_text()
    for pattern, folder in REPAIRS.items() if "/cp3" in text or "NumPy" in text else ():
        repaired = re.sub(pattern, folder, repaired)
    if repaired != text:
        path.write_text(repaired)
