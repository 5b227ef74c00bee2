"""Points the ROS wheels' CMake files at this environment's Python and NumPy headers.

The wheels name the include folders of the machine that built them. Their message generator also
exports our include folders, which CMake refuses since the environment is inside the source tree.
"""

import re
import sys
import sysconfig
from pathlib import Path

import numpy as np

# The prefix of Python on the machine that built the wheels.
BUILD_PREFIX = r'[^";\s]*/cp3\d+-cp3\d+/'
# Each regular expression, and its replacement.
REPAIRS = {
    BUILD_PREFIX + r"include/python[\d.]+": sysconfig.get_path("include"),
    BUILD_PREFIX + r'lib/[^";\s]*/numpy/_?core/include': np.get_include(),
    r"PUBLIC (\$\{Python3_INCLUDE_DIRS\}) (\$\{Python3_NumPy_INCLUDE_DIRS\})": (
        r'PUBLIC "$<BUILD_INTERFACE:\1;\2>"'
    ),
}

for path in Path(sys.prefix, "share").glob("*/cmake/*.cmake"):
    text = path.read_text()
    if "/cp3" not in text and "NumPy" not in text:  # Faster than the regular expressions.
        continue
    repaired = text
    for pattern, replacement in REPAIRS.items():
        repaired = re.sub(pattern, replacement, repaired)
    if repaired != text:
        path.write_text(repaired)
