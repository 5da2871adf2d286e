"""An extractor for Jupyter notebooks, and an enricher that finds ticket numbers.

To use them, put this in a findwell.toml beside the folder `examples`:

    [plugins]
    path = ["examples"]
    extractors = { ".ipynb" = "processors.read_notebook" }
    enrichers = { Tickets = "processors.find_tickets" }
"""

import json
import re

from findwell import File, Record


def read_notebook(file: File) -> Record:
    """Indexes what was written in the cells, without their outputs and the JSON around them."""
    cells = json.loads(file.content)["cells"]
    text = "\n".join("".join(cell["source"]) for cell in cells)
    heading = re.search(r"^# (.+)", text, re.MULTILINE)
    return {"MimeType": "application/x-ipynb+json", "Title": heading and heading[1], "Text": text}


def find_tickets(record: Record) -> Record:
    """Adds the field `Tickets`, so that `Tickets:OPS-17` finds whatever mentions that one."""
    tickets = set(re.findall(r"\b[A-Z]{2,6}-\d+\b", record.get("Text", "")))
    return {"Tickets": sorted(tickets) or None}
