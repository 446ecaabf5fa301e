"""The guard on `tests/surface/` itself."""

import pytest

from tests.releases import snapshots
from tests.releases.compatibility import python_breaks, schema_breaks
from tests.releases.snapshots import FOLDER, assert_kept

pytestmark = pytest.mark.no_database
ROUTES = {
    "POST /notes takes application/json Note",
    "POST /notes gives 201 application/json Saved",
    "GET /notes gives 200 application/json [Saved]",
    "Note.tags: [Tag]|null",
    "Tag.name!: string",
    "Saved.id!: string",
}


def lines(text):
    return set(text.split("; ")) - {""}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", "f(a)"),
        ("f(a)", "f(a, b=None, *, c='x, y', **more)"),
        ("f(a)", "f(a=1)"),
        ("f(*, a=UNSET, b)", "f(a=UNSET, *, c=1, b)"),
        ("f(**fields)", "f(*, name=None, **others)"),
        ("value Hit: id", "value Hit: id score"),
        ("command c --mode a", "command c --mode a b"),
        ("command c --mode a", "command c --mode"),
        ("required by c: path", "required by c:"),
    ],
)
def test_python_may_widen(old, new):
    assert list(python_breaks(lines(old), lines(new))) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("setting A", "setting AB"),
        ("f(a)", "g(a)"),
        ("Store.users", "Store.users()"),
        ("f(a, b=1)", "f(a)"),
        ("f(*, a=1)", "f(**options)"),
        ("f(a)", "f(b)"),
        ("f(a)", "f(a, b)"),
        ("f(a)", "f(a, *, b)"),
        ("f(a, b)", "f(b, a)"),
        ("f(a=1)", "f(b=1, a=1)"),
        ("f(a=1)", "f(*, a=1)"),
        ("f(a)", "f(a, /)"),
        ("f(a=None)", "f(a)"),
        ("f(a=1)", "f(a=2)"),
        ("f(**options)", "f(*, a=1)"),
        ("f(*rest)", "f()"),
        ("f(*rest)", "f(a=1, *rest)"),
        ("value Hit: id score", "value Hit: id rank"),
        ("command c --mode a b", "command c --mode a"),
        ("command c --mode", "command c --mode a"),
        ("command c --user", "command c --users"),
        ("required by c:", "required by c: path"),
    ],
)
def test_python_may_not_narrow(old, new):
    [broken] = python_breaks(lines(old), lines(new))
    assert old in broken


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", "Note.title: string; GET /notes query limit: integer"),
        ("", "Saved.title!: string"),
        ("", "PUT /new takes application/json New; PUT /new query id!: string; New.name!: string"),
        ("", "Note.place: Place; Place.name!: string"),
        ("", "GET /notes takes application/json Options; Options.limit: integer"),
        ("Note.a!: string", "Note.a: string"),
        ("Saved.a: string", "Saved.a!: string"),
        ("Note.a: 'x'|'y'", "Note.a: 'z'|'y'|'x'|null"),
        ("Note.a: 'x'", "Note.a: string"),
        ("Note.a: integer", "Note.a: number"),
        ("Note.a: string", "Note.a: any"),
        ("Note.a: [string]|null", "Note.a: [string|integer]|null"),
        ("Saved.a!: any", "Saved.a!: integer|null"),
        ("Saved.a!: [any]", "Saved.a!: [Hit]; Hit.id!: string"),
        ("Saved.a!: object|null", "Saved.a!: Hit|null; Hit.id!: string"),
        ("Saved.a!: string", "Saved.a!: 'x'|'y'"),
        ("GET /all gives 200 text/csv any", "GET /all gives 200 application/json Saved text/csv string"),
        ("PUT /all gives 200", "PUT /all gives 200 application/json Saved"),
    ],
)
def test_a_schema_may_widen_or_be_given_a_type(old, new):
    assert list(schema_breaks(ROUTES | lines(old), ROUTES | lines(new))) == []


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("Note.a: string", "", "gone"),
        ("Saved.a: any", "", "gone"),
        ("GET /notes query limit: integer", "", "gone"),
        ("PUT /all gives 204", "PUT /all gives 200", "gone"),
        ("", "Note.a!: string", "newly required"),
        ("", "Tag.a!: string", "newly required"),
        ("", "GET /notes query user!: string", "newly required"),
        ("", "GET /notes takes application/json Tag", "newly required"),
        ("Note.a: string", "Note.a!: string", "newly required"),
        ("GET /notes query a: string", "GET /notes query a!: string", "newly required"),
        ("Saved.a!: string", "Saved.a: string", "may now be missing"),
        ("Note.a: string|null", "Note.a: string", "changed"),
        ("Note.a: 'x'|'y'", "Note.a: 'x'", "changed"),
        ("Note.a: 'x|y'", "Note.a: 'y|x'", "changed"),
        ("Note.a: string", "Note.a: 'x'", "changed"),
        ("Note.a: number", "Note.a: integer", "changed"),
        ("Note.a: [string|integer]", "Note.a: [string]|integer", "changed"),
        ("Saved.a: string", "Saved.a: any", "changed"),
        ("Saved.a: [any]", "Saved.a: string", "changed"),
        ("Saved.a: object", "Saved.a: string", "changed"),
        ("GET /all gives 200 text/plain any text/csv any", "GET /all gives 200 text/plain any", "changed"),
    ],
)
def test_a_schema_may_not_narrow(old, new, reason):
    [broken] = schema_breaks(ROUTES | lines(old), ROUTES | lines(new))
    assert broken.startswith(reason)


@pytest.mark.parametrize(
    ("name", "breaks"),
    [("python", python_breaks), ("agenity", python_breaks), ("mcp", python_breaks), ("openapi", schema_breaks)],
)
def test_every_listed_line_would_be_missed(name, breaks):
    listed = set((FOLDER / f"{name}.txt").read_text().splitlines())
    assert list(breaks(listed, listed)) == []
    assert len(list(breaks(listed, set()))) == len(listed) > 0


class TestTheGuard:
    @pytest.fixture
    def check(self, tmp_path, monkeypatch):
        monkeypatch.delenv("UPDATE_SURFACE", raising=False)
        monkeypatch.setattr(snapshots, "announced", lambda: {"gone", "b"})
        (tmp_path / "list.txt").write_text("f(a, b=1, c=1)\ngone()\n")
        return lambda *lines: assert_kept("list", lines, python_breaks, tmp_path)

    @pytest.mark.parametrize("line", ["g()", "f(a, b=2, c=2)", "f(a, b=1, c=1, *, needed)"])
    def test_only_additions_and_the_breaks_in_the_changelog_pass(self, check, line):
        check("f(a, b=2, c=1, d=0)", "new()")
        with pytest.raises(AssertionError, match="the changelog has no step"):
            check(line)

    def test_a_release_lists_only_what_the_manual_shows(self):
        lines = ["Store.get(id)", "Store.aget(id)", "Store.helper()", "value Hit: score secret", "value Inner: secret"]
        shown = snapshots.shown_in("`store.get(id).score` needs no helper.", lines)
        assert list(shown) == ["Store.get(id)", "Store.aget(id)", "value Hit: score"]
