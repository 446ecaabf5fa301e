"""The pages of the manual, and the code in them."""

import re
import shlex
from functools import partial

from harness.provider import completion
from harness.site import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
VISIT = """
from django.contrib.auth.models import User
from django.test import Client
(client := Client(SERVER_NAME="localhost")).force_login(User.objects.get(username="ana"))
print(client.get("/my-memory/").text)
import memory
known = memory.connect().profile(user=User.objects.get(username="ana"))
[said] = (each for each in known.statements if "May" in each.text)
client.post("/my-memory/correct/", {"id": said.id, "content": "My birthday is on the 2nd of June."})
"""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def examples(page):
    """Those that stand alone. A fragment of settings, say, starts with a comment."""
    return [code for code in blocks(page, "python") if code.startswith(("import ", "from "))]


def undated(text):
    return re.sub(r"(\w+day )?\d{4}-\d\d-\d\d", "", text)


def the_assistants_prompt(site, loopback, said, user, session):
    loopback.answer = lambda body: completion("Noted.")
    variables = {"OPENAI_BASE_URL": loopback.url, "OPENAI_API_KEY": "unused"}
    assert "Noted." in site.run(site.bin / "python", "assistant.py", "any", user, session, input=said, **variables)
    return loopback.requests[-1]["messages"][-1]["content"]


def follow_the_tutorial(site, loopback):
    """Runs its scripts in order, and compares what each prints with what the page shows."""
    page = ROOT / "docs/tutorial.md"
    printed, prompt_for = iter(blocks(page, "text")), partial(the_assistants_prompt, site, loopback)

    for code in blocks(page, "python")[:-2]:
        (site.folder / (name := code.split()[1])).write_text(code)
        if name != "assistant.py":
            assert undated(site.run(site.bin / "python", name)) == undated(next(printed)), name
            continue
        prompt_for("My birthday is on the 9th of May.", "ana", "saturday")
        assert "9th of May" in prompt_for("When is my birthday?", "ana", "sunday")
        assert not re.search("May|Ana", prompt_for("When is my birthday?", "ben", "sunday"))


def finish_the_tutorial(site, loopback):
    """Takes its last step: Ana corrects a line in the portal, and the assistant is told."""
    page = ROOT / "docs/tutorial.md"
    commands, additions = blocks(page, "sh")[-1], blocks(page, "python")[-2:]
    site.run(site.bin / "django-admin", "startproject", "config", ".")
    for code in additions:
        with (site.folder / code.split()[1]).open("a") as file:
            file.write(code)
    variables = {"TRIAL_URL": site.env.get("DATABASE_URL") or site.ctl("db", "url").strip()}
    for _, *arguments in map(shlex.split, commands.splitlines()[:-1]):
        said = site.run(site.bin / "python", *arguments, *["--noinput"] * ("createsuperuser" in arguments), **variables)
    shown = site.run(site.bin / "python", "manage.py", "shell", "-c", VISIT, **variables)
    assert ("My brother Rui is vegetarian." in shown, "What should I order" in shown) == (True, False), shown
    prompt = the_assistants_prompt(site, loopback, "When is my birthday?", said.split()[-1], "tuesday")
    assert ("2nd of June" in prompt, "9th of May" in prompt) == (True, False), prompt
