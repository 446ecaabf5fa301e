"""A file is the source of what came from it."""

import zipfile

import pytest

import memory
from memory.models import Doc
from tests.support.helpers import contents

PRICES = ["A desk costs 900", "A lamp costs 40", "A chair costs 120", "A rug costs 60"]


@pytest.fixture
def load(store, tmp_path):
    def run(*rows, name="prices.csv", header="content", into=store, **options):
        (tmp_path / name).write_text("\n".join([header, *rows]))
        return memory.import_data(into, tmp_path / name, **{"agent": "shop"} | options)

    return run


def counts(report):
    return report.added, report.changed, report.removed, report.present


def current(store):
    return sorted(contents(store.list(agent="shop")))


def test_a_changed_table_replaces_its_rows(any_store, load):
    assert counts(load(*PRICES, into=any_store)) == (4, 0, 0, 0)
    [rug] = (fact for fact in any_store.list(agent="shop") if "rug" in fact.content)
    now = ["A desk costs 750", *PRICES[1:3], "Delivery is free"]
    assert counts(load(*now, into=any_store, dry_run=True)) == (1, 1, 1, 2)
    assert current(any_store) == sorted(PRICES)
    assert [counts(load(*now, into=any_store)) for _ in range(2)] == [(1, 1, 1, 2), (0, 0, 0, 4)]
    assert current(any_store) == sorted(now)
    assert any_store.get(rug.id).superseded_at
    assert counts(load(*PRICES, into=any_store)) == (1, 1, 1, 2)
    assert current(any_store) == sorted(PRICES)


@pytest.mark.parametrize(
    ("header", "names"),
    [("content,key", "aaa"), ("content,key", "abc"), ("content,sku", "aaa"), ("content,key,date", "aaa")],
)
def test_a_value_can_return(store, load, header, names):
    for price, name in zip((80, 60, 80), names, strict=True):
        load(f"{price},lamp" + ",2025-01-01" * ("date" in header), header=header, name=f"{name}.csv")
        assert current(store) == [str(price)]


def test_a_keys_earlier_row_holds_again_when_the_later_one_leaves(store, load):
    for rows, expected in ((["80,lamp", "60,lamp"], "60"), (["80,lamp"], "80"), (["80,lamp"], "80")):
        load(*rows, header="content,key")
        assert current(store) == [expected]


def test_another_batch_is_refused_unless_the_caller_says_what_it_is(store, load):
    weeks = [[f"Order {week}{n} has shipped" for n in range(3)] for week in (1, 2, 3)]
    load(*weeks[0])
    for rows in (weeks[1], []):
        assert load(*rows).refused
    assert "--replace" in load(*weeks[1]).problems[0]
    assert counts(load(*weeks[1], add=True)) == (3, 0, 0, 0)
    load(*weeks[2], replace=True)
    assert current(store) == weeks[0] + weeks[2]
    assert counts(load(*PRICES, agent="other")) == counts(load(*PRICES, name="other.csv")) == (4, 0, 0, 0)


def test_corrections_stay_and_what_was_forgotten_does_not_return(store, load, tmp_path):
    rows = [f"{text},ana" for text in PRICES]
    load(*rows, "Likes tea,ben", header="content,user")
    desk, lamp, chair, _ = store.list(user="ana", direction="asc")
    store.update(desk.id, content="Desks are sold out")
    store.withdraw(lamp.id, user="ana")
    store.update(chair.id, content="A chair costs 99")
    store.forget(user="ben")
    memory.export_data(store, tmp_path / "all.jsonl")
    store.forget_developer()
    memory.import_data(store, tmp_path / "all.jsonl")

    report = load("A desk costs 750,ana", rows[1], rows[3], "Likes tea,ben", header="content,user")
    assert sorted(contents(store.list(all_users=True))) == ["A chair costs 99", PRICES[3], "Desks are sold out"]
    assert [("750" in clash, "sold out" in clash) for clash in report.clashes] == [(True, True), (False, False)]
    assert "Left out 2: rows that have been forgotten or withdrawn" in str(report)


def test_a_bad_row_removes_nothing_and_a_row_of_two_tables_stays(store, load):
    load(*PRICES, name="other.csv")
    load(*(f"{text},2025-01-01" for text in "abc"), header="content,date")
    load("a,2025-01-01", "b,2025-01-01", "c,soon", header="content,date", skip_bad=True)
    load(*PRICES, name="third.csv")
    load(*PRICES[1:], name="third.csv")
    assert current(store) == sorted([*PRICES, *"abc"])


def test_what_staff_did_to_a_doc_is_kept(any_store, load):
    def upload(text):
        return load(name="terms.md", header=text, into=any_store)

    upload("---\nold: 1\n---\nTwo years")
    [doc] = any_store.list("doc", agent="shop")
    expires_at = any_store.update(doc.id, ttl=3600, metadata=doc.metadata | {"team": "legal"}).expires_at
    assert counts(upload("Three years")) == (0, 1, 0, 0)
    doc = any_store.get(doc.id)
    assert (doc.content, doc.expires_at, set(doc.metadata)) == ("Three years", expires_at, {"team", "file", "sha256"})
    any_store.update(doc.id, content="Three years, in the EU", metadata={})
    for text in ("Three years", "Four years"):
        assert "corrected by hand" in upload(text).clashes[0]
    assert contents(any_store.list("doc", agent="shop")) == ["Three years, in the EU"]


@pytest.mark.parametrize("zipped", [False, True])
def test_documents_that_left_are_named_and_removed_on_request(store, tmp_path, zipped):
    source = tmp_path / ("book.zip" if zipped else "book")

    def load(files, **options):
        if zipped:
            with zipfile.ZipFile(source, "w") as archive:
                for name, text in files.items():
                    archive.writestr(name, text)
        else:
            source.mkdir(exist_ok=True)
            for path in source.iterdir():
                path.unlink()
            for name, text in files.items():
                (source / name).write_text(text)
        return memory.import_data(store, source, agent="shop", **options)

    store.add_doc("Mine", "by hand", agent="shop")
    assert load({"a.md": "a", "b.md": "b", "c.md": "c", "d.md": "d", ".e.md": "e"}).skipped.popitem()[1] == 1
    now = {"a.md": "a", "c.md": "", "d.md": "d2"}
    assert (load(now).missing, Doc.objects.count()) == (["b.md"], 5)
    assert load(now, remove_missing=True, dry_run=True).removed == load(now, remove_missing=True).removed == 1
    assert sorted(contents(store.list("doc", agent="shop"))) == ["a", "by hand", "c", "d2"]


def test_what_another_store_had_ended_or_the_assistant_said(store, load):
    edges = [
        '{"fact": "Lives in Leeds", "valid_at": "2020-01-01", "invalid_at": "2024-01-01"}',
        '{"fact": "Lives in York", "valid_at": "2024-01-01", "invalid_at": null}',
        '{"memory": "I recommend Bath", "role": "assistant"}',
    ]
    for added in (3, 0):
        assert load(*edges, header="", name="other.jsonl", user="ana").added == added
    assert [contents(store.list(user="ana", as_of=day)) for day in ("2022-01-01", None)] == [
        ["Lives in Leeds"],
        ["Lives in York"],
    ]
    assert [(each.role, each.content) for each in store.list("message", user="ana")] == [
        ("assistant", "I recommend Bath")
    ]
    assert "NaN is not valid" in load(edges[0], '{"text": "x", "n": NaN}', header="", name="nan.jsonl").problems[0]


@pytest.mark.parametrize(
    "lines",
    [
        [
            "[14/03/2025, 14:05:00] Hikers: \u200eMessages and calls are end-to-end encrypted.",
            "[14/03/2025, 14:05:00] Nora: Bring: boots\r\nand tea",
            "\u200e[14/03/2025, 14:06:00] Omar: \u200eimage omitted",
            "[02/04/2025, 09:00:00] ~\u202fOmar: OK",
        ],
        [
            "\ufeff3/14/25, 2:05\u202fPM - Messages and calls are end-to-end encrypted.",
            "3/14/25, 2:05\u202fPM - Nora: Bring: boots\nand tea",
            "3/14/25, 2:06\u202fPM - Omar: <Media omitted>",
            "4/2/25, 9:00\u202fa. m. - Omar: OK",
        ],
        ["14/03/2025,\xa014:05\xa0– Nora:\xa0Bring: boots\nand tea", "02/04/2025, 09:00 – Omar: OK"],
        ["14.03.25, 14:05 - Nora: Bring: boots\nand tea", "02.04.25, 09.00 - Omar: OK"],
    ],
)
def test_a_whatsapp_chat(store, tmp_path, lines):
    with zipfile.ZipFile(tmp_path / "Hikers.zip", "w") as archive:
        archive.writestr("_chat.txt", "\r\n".join(lines))
    assert [memory.import_data(store, tmp_path / "Hikers.zip", user="ana").added for _ in range(2)] == [2, 0]
    assert [(each.name, each.content, f"{each.occurred_at:%F %R}") for each in store.list("message", user="ana")] == [
        ("Nora", "Bring: boots\nand tea", "2025-03-14 14:05"),
        ("Omar", "OK", "2025-04-02 09:00"),
    ]
