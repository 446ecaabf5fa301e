"""The project in examples/helpdesk, by its own tests."""

import re

import pytest

from harness.site import ROOT

pytestmark = pytest.mark.system
EXAMPLE = ROOT / "examples" / "helpdesk"


def test_its_own_tests_pass_and_its_migrations_are_whole(site, new_database):
    # No template: that has tables of apps which the example lacks, and they would block its flush.
    options = {"cwd": EXAMPLE, "DATABASE_URL": new_database()}
    process = site.start(site.bin / "python", "manage.py", "test", "--noinput", **options)
    assert process.wait(300) == 0, process.log.read_text()
    assert re.search(r"Ran [1-9]\d* tests.*\n\nOK\n", process.log.read_text())
    site.run(site.bin / "python", "manage.py", "makemigrations", "--check", "--dry-run", **options)
