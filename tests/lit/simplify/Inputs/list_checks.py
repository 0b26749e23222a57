"""Says for each function named case_* in an IR file whether it still has a bounds check."""

import re
import sys
from pathlib import Path

for name, body in sorted(re.findall(r"^define [^@]*@case_(\w+)\((.*?)^}", Path(sys.argv[1]).read_text(), re.M | re.S)):
    print(f"{name}: {'checked' if 'panic_bounds_check' in body else 'safe'}")
