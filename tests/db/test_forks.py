"""No connection, thread or lock of a parent serves its children."""

FORK = """
import asyncio, os, memory
store = memory.connect(developer="x")
for n in range(4):
    store.remember(f"secret of user{n}", user=f"user{n}")
asyncio.run(store.asearch("secret", user="user0"))

def work(n):
    for turn in range(15):
        store.remember(f"note {turn} of user{n}", user=f"user{n}")
        for found in (store.list(user=f"user{n}"), asyncio.run(store.asearch("secret", user=f"user{n}", limit=50))):
            assert len(found) == turn + 2 and all(row.content.endswith(f"user{n}") for row in found)

children = []
for n in range(3):
    if not (pid := os.fork()):
        work(n)
        raise SystemExit  # not `os._exit`: a child that tidies up must not hang up on its parent
    children.append(pid)
work(3)
assert [os.waitpid(pid, 0)[1] for pid in children] == [0, 0, 0]
print(len(store.list(all_users=True)))
"""


def test_parent_and_children_each_get_their_own_replies(site):
    assert site.python(FORK).strip() == "64"
