"""The functions that `MEMORY` names."""

import memory


def principal(request):
    return memory.Principal(developer=request.user.organisation.slug, user=request.user, agents=["support"])


def redact(text):
    return memory.mask_credentials(text)
