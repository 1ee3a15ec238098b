"""A scripted consolidation agent: `agent.py ANSWER_FILE` saves its prompt beside the answer."""

import json
import os
import sys
import time
from pathlib import Path

script = Path(sys.argv[1])
seen = {"prompt": sys.stdin.buffer.read().decode(), "folder": os.listdir(), "pid": os.getpid()}
script.with_suffix(".draft").write_text(json.dumps(seen))
script.with_suffix(".draft").replace(script.with_suffix(".seen"))
answer = script.read_bytes()
if answer == b"hang":
    time.sleep(600)
if answer == b"crash":
    sys.exit("out of credit")
sys.stdout.buffer.write(answer)
