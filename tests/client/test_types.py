"""What a user's type checker says of their calls."""

import re
import sys
import zipfile
from pathlib import Path

import pytest

from harness.site import BIN, ROOT, Site
from memory.contract import arguments
from memory.contract.inputs import directory, reading
from memory.julep.inputs import platform
from memory.models.kinds import OWNED_KINDS
from memory.transfer.base import Options


@pytest.mark.parametrize(
    ("keywords", "inputs"),
    [
        (arguments.ListOptions, [reading.Listing]),
        (arguments.RankingOptions, [reading.Ranking]),
        (arguments.RecordChanges, [kind.change_type for kind in OWNED_KINDS.values()]),
        (arguments.ImportOptions, [Options]),
        (arguments.CollectionQuery, [directory.SessionDirectory, directory.JobQuery, platform.TransitionQuery]),
        (arguments.StatusArguments, [platform.StatusChange]),
        *(
            (getattr(arguments, f"{name}Arguments"), [getattr(module, f"{name}Fields")])
            for module, names in (
                (directory, "User Agent Session"),
                (platform, "Project File Secret Usage Tool Execution Transition Relation"),
            )
            for name in names.split()
        ),
    ],
)
def test_the_typed_keywords_are_the_fields_that_are_validated(keywords, inputs):
    assert set(keywords.__annotations__) == {name for model in inputs for name in model.model_fields} - {"query"}


@pytest.mark.system
def test_right_calls_pass_mypy_and_wrong_ones_fail_against_the_wheel(tmp_path):
    sample = Path(__file__).with_name("typed_calls.py").read_text()
    (tmp_path / "calls.py").write_text(sample)
    with Site(tmp_path) as site:
        site.run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, ROOT)
        zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "installed")
        # On the import path, mypy takes it for an installed package: it needs `py.typed`, and is not itself checked.
        report = site.run(BIN / "mypy", "--strict", "calls.py", ok=False, PYTHONPATH=str(tmp_path / "installed"))
    failed = {int(line) for line in re.findall(r"^calls.py:(\d+): error", report, re.MULTILINE)}
    assert failed == {n for n, line in enumerate(sample.splitlines(), 1) if line.endswith("# wrong")}
