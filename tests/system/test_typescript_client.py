"""After a change to a route that the client calls: `UPDATE_SURFACE=1 pytest -m system` on this file."""

import os
import shutil

import pytest

from harness.site import ROOT

SOURCE = ROOT / "clients/typescript"
INSTALL = ("npm", "install", "--no-package-lock", "--no-audit", "--no-fund", "--prefer-offline")
TSC = ("node_modules/.bin/tsc", "--strict", "--module", "nodenext", "--target", "es2022")


@pytest.mark.system
def test_it_is_current_and_works_in_an_empty_project(api, site, tmp_path):
    url, project = str(api.base_url).rstrip("/"), tmp_path / "project"
    client = shutil.copytree(SOURCE, tmp_path / "client", ignore=shutil.ignore_patterns("node_modules", "dist"))
    site.run(*INSTALL, cwd=client)
    site.run("npm", "run", "generate", "--", f"{url}/schema", cwd=client)
    if os.environ.get("UPDATE_SURFACE"):
        shutil.copy(client / "schema.ts", SOURCE)
    assert (SOURCE / "schema.ts").read_text() == (client / "schema.ts").read_text(), __doc__

    project.mkdir()
    site.run("npm", "pack", "--pack-destination", project, cwd=client)
    (project / "package.json").write_text('{"type": "module"}')
    site.run(*INSTALL, *project.glob("*.tgz"), "typescript@5", "@types/node@20", cwd=project)
    shutil.copy(SOURCE / "client.test.ts", project)
    site.run(*TSC, "client.test.ts", cwd=project)
    assert "fail 0" in site.run("node", "--test", "client.test.js", cwd=project, MEMORY_URL=url, MEMORY_KEY=api.key)
