"""Schemathesis sends what the OpenAPI document allows, and what it does not."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from conf.settings import load_settings
from findwell import Client
from runtime.data_folder import DataFolder
from runtime.server_locator import ServerLocator
from support.servers import clean_environment
from support.websites import wait_until

EXAMPLES = os.environ.get("FINDWELL_SCHEMA_EXAMPLES", "10")
CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance"
# Most requests then reach a real table, and not only the refusal of an unknown one.
CONFIG = """
[parameters]
"path.table" = "Notes"
"header.Findwell-Tenant" = "default"
"""


@pytest.mark.long
def test_no_request_fails_or_is_answered_outside_the_schema(tmp_path):
    # A private server has no scheduler, so the seeds that are made up here are never fetched.
    settings = load_settings(os.devnull, tmp_path / "data", url="", admin_key="")
    locator = ServerLocator(settings)
    url, key = locator.url(), locator.key()
    folder = DataFolder(settings.data)
    assert folder.address().private
    note = {"Title": "a", "Text": "0 a", "Size": 1, "Sent": "2026-01-01T00:00:00Z"}
    Client(url, key).put("Notes", "0", note)
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    run = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{url}/api/openapi.json"),
            *("--header", f"Authorization: Bearer {key}", "--checks", CHECKS),
            *("--phases", "coverage,fuzzing", "--max-examples", EXAMPLES),
            *("--generation-deterministic", "--suppress-health-check", "all"),
            *("--exclude-operation-id", "delete_tables_drop", "--request-timeout", "120"),
        ],
        cwd=tmp_path,
        env=clean_environment(),
        capture_output=True,
        text=True,
    )
    del locator
    wait_until(lambda: not folder.is_held("owner"))
    assert run.returncode == 0, (
        run.stdout[-9000:] + run.stderr + folder.log_file.read_text()[-4000:]
    )
    assert not (settings.data / "crawl.log").exists()
