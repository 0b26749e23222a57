"""Prints `function: remark` for each loop that lathe-vectorize has recorded in a report folder."""

import json
import sys
from pathlib import Path

records = [json.loads(path.read_text()) for path in Path(sys.argv[1]).glob("lathe-vectorize-*.json")]
print(*sorted(f"{record['symbol']}: {loop['message']}" for record in records for loop in record["loops"]), sep="\n")
