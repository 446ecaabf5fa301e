"""The functions that `MEMORY` names."""

import re

import memory


def principal(request):
    return memory.Principal(developer=request.user.organisation.slug, user=request.user, agents=["support"])


def redact(text):
    return re.sub(r"\b(?:\d[ -]?){12,18}\d\b", "[card number]", text)
