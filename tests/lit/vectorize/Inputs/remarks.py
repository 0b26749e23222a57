"""Prints `function: remark` for each loop that the pass in PASS has recorded in a report folder."""

import json
import os
import sys
from pathlib import Path

records = [json.loads(path.read_text()) for path in Path(sys.argv[1]).glob(f"{os.environ['PASS']}-*.json")]
print(*sorted(f"{record['symbol']}: {loop['message']}" for record in records for loop in record["loops"]), sep="\n")
