"""Points the ROS wheels' CMake files at this environment's Python and NumPy headers.

The wheels name the include folders of the machine that built them, which CMake refuses.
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
}

for path in Path(sys.prefix, "share").glob("*/cmake/*.cmake"):
    text = repaired = path.read_text()
    for pattern, folder in REPAIRS.items() if "/cp3" in text else ():
        repaired = re.sub(pattern, folder, repaired)
    if repaired != text:
        path.write_text(repaired)
