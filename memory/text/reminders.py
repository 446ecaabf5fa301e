"""What a coding agent writes into a user's turn."""

import re

TAGS = "system-reminder|user-prompt-submit-hook|task-notification|(?:local-command|command|bash)-[a-z]+|ide_[a-z_]+"
INJECTED = re.compile(rf"<({TAGS})>(?:(?!<\1>).)*?</\1>", re.DOTALL)


def without_reminders(text: str) -> str:
    return INJECTED.sub("", text).strip()
