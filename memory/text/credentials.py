"""Finds credentials and card numbers in a text, and masks them."""

import re
from functools import cache
from importlib import import_module

from stdnum import luhn

MASK = "[secret]"
CARD_MASK = "[card number]"

# The modules of detect-secrets whose rules match a token by its form alone.
PLUGINS = (
    "aws discord github_token gitlab_token jwt mailchimp openai pypi_token sendgrid slack square_oauth stripe "
    "telegram_token"
)
# The token forms that detect-secrets lacks, including our own keys.
PREFIXED = (
    r"(?:sk-|[rs]k_(?:live|test)_|whsec_|github_pat_|AIza|GOCSPX-|ya29\.|hf_|gsk_|xai-|pplx-|r8_|npm_|dckr_pat_|xapp-"
    r"|do[opr]_v1_|shp(?:at|ca|pa|ss)_|lin_api_|ntn_|hv[sb]\.|glsa_|sntry[su]_|ATATT|PMAK-|lsv2_|tvly-|sbp_|mem_"
    r"|AGE-SECRET-KEY-)"
    r"(?=[\w-]{0,80}?(?:\d[A-Za-z]|[a-z][A-Z]))(?=[\w-]{0,40}?[^\W_]{12})[\w-]{20,}"
    r"|(?:SK|dapi|key-)[0-9a-f]{32}"
    r"|https://discord(?:app)?\.com/api/webhooks/\d+/[\w-]{20,}"
)
TOKEN_START = r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=/bot))"  # in JSON, a line break is a backslash and a letter
PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    # The second branch matches a key that is cut off before its END line.
    r"(?:(?:(?!-----).)*+-----END [A-Z0-9 ]{0,50}-----|(?:\s|\\+[nr]|[A-Za-z0-9+/=]{16,})++)"
    r"|(?<=Private-Lines: )\d+(?:(?:\s|\\+[nr])+[A-Za-z0-9+/=]{16,})+",
    re.DOTALL,
)

SECRET_NAME = (
    r"(?:pass(?:word|wort|phrase)|passwd|(?<![a-z])(?:(?<![a-z] )pass|pwd)|secret|token|(?<![a-z])auth|credentials?"
    r"|(?:api|access|account|secret|private|signing|encryption|master|app|client|auth|license|subscription)[_ -]?key)"
    r"(?:[_-]?(?:base|value|data|prod|\d+))?"
)
ASSIGNS = r"""(?:\\*["'`]\]?|\*\*)?[ \t]*+(?:=>|:=|(?::[ \t]*[\w<>&]{1,20}[ \t]+)?=(?!=)|:)(?:\*\*)?[ \t]*+"""
QUOTED = r"""(?P<quote>\\*["'`])(?P<quoted>(?:(?!(?P=quote))[^\n]){1,500})(?P=quote)"""
VALUE = rf"""(?:{QUOTED}|(?P<bare>(?:[^\s"'`\\,;&]|[,;&](?![\w ]{{1,40}}[=:]|[\s"'`\\]|$)){{1,2000}}))"""
# Each has a value that is a secret, unless it is code or a placeholder.
HOLDERS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r":\\?/\\?/[^\s/:@]{0,200}:(?P<bare>[^\s/\"']{1,300})@(?=[\w\[])",
        SECRET_NAME + ASSIGNS + VALUE,
        rf"""{SECRET_NAME}(?:["']?,?\s{{1,40}}"?value"?:|(?-i:(?<=[A-Z]))["'],)[ \t]*{VALUE}""",
        rf"\b(?:pass(?:word|phrase)|(?:api|secret|access) (?:key|token))"
        rf"(?: (?:for|to|on)(?: \S+){{1,4}}?)? is:? +{VALUE}",
        rf"\b(?:user(?:name)?|login)\b[^\n]{{1,60}}? pass{ASSIGNS}{VALUE}",
        rf"""(?-i:[A-Z]_KEY)(?<!CACHE_KEY)(?<!PUBLIC_KEY){ASSIGNS}["']?(?P<bare>[\w+/=]{{24,}})""",
        rf"(?<=--){SECRET_NAME}[ \t]+(?!-){VALUE}",
        rf"(?:\bpassword|identified by)[ \t]+{QUOTED}",
        r"<(?:password|secret|token|apikey)>(?P<bare>[^<\s]{1,500})<",
        r"\b(?:bearer|authorization\W{1,6}(?:basic|token))[ \t]+(?P<bare>[\w.+/=~-]{12,})",
        r"""\bcurl\b[^\n]{0,200}?[ \t](?:-u|--user)[ \t]+["']?[^\s:]{0,100}:(?P<bare>[^\s"'\\]{1,300})""",
        r"\bmysql\w{0,5}\b[^\n]{0,200}?[ \t](?-i:-p)(?P<bare>\S{1,300})",
    )
]
# A quick test that saves time: a text with none of these words cannot match `HOLDERS`.
MENTION = re.compile("pass|pwd|secret|token|auth|credential|key|bearer|curl|mysql|identified|@")
PLACEHOLDER = re.compile(
    r"""\$\{.*|\$\(.*|\$[A-Z_]+|\$[a-z_]+|%\(?\w+\)?s?%?|<.*|\{.*|\[.*|\W+|x+|your[\W_].*|.*(?:\.\.\.|…|[\W_]here)"""
    r"|(?i:your[\W_].*|null|none|nil|true|false|undefined|required|str|string|text)|~?(?:/[a-z][\w.-]*){2,}"
)
CODE = re.compile(r"[A-Za-z_][\w.]*(?:[(\[].*|\.(?![A-Z][a-z]+$)[A-Za-z_]\w*[)}\]]*)|[A-Za-z]+(?:_[A-Za-z]+)+[)}\]]*")
LINE_END = re.compile(r"$|\r|\\n", re.MULTILINE)

CARD = re.compile(
    r"(?<![\w+-])(?<!\d\.)(?<![^/]\d{4} )(?<![A-Z]{2}\d\d )"  # not the end of a longer number, such as an IBAN
    r"(?:\d{14,19}|\d{4}([ .\xa0\u202f-])(?:\d{6}\1\d{4,5}|\d{4}\1\d{4}\1\d{4}(?:\1\d{3})?))(?![\w-]|\.\d)",
    re.ASCII,
)
# The prefixes and lengths of the networks. One number in ten passes the checksum by chance.
ISSUED = re.compile(r"(?:4|6[025]|64|35)\d{14,15}(?:\d{3})?|(?:5\d|2[2-7]|6[37])\d{14}|3[47]\d{13}|3[0689]\d{12}")


def mask_credentials(text: str) -> str:
    """The text with a mask in place of each key, token, private key, password and card number."""
    text = _tokens().sub(MASK, PRIVATE_KEY.sub(MASK, text))
    for holder in HOLDERS if MENTION.search(text.lower()) else ():
        text = holder.sub(_without_value, text)
    return CARD.sub(_without_card, text)


@cache
def _tokens() -> re.Pattern[str]:
    from detect_secrets.plugins.base import RegexBasedDetector  # slow to import

    forms = [
        rule.pattern
        for name in PLUGINS.split()
        for detector in vars(import_module(f"detect_secrets.plugins.{name}")).values()
        if RegexBasedDetector in getattr(detector, "__bases__", ())
        for rule in detector.denylist
        # That rule matches a whole assignment, and the variable's name should not be masked.
        if not rule.pattern.startswith("aws")
    ]
    # The library's rules stop once they are sure, so the rest of the token is taken too.
    return re.compile(rf"{TOKEN_START}(?:{PREFIXED}|{'|'.join(forms)})(?:[\w-]|\.(?=[\w-]))*", re.ASCII)


def _without_value(found: re.Match[str]) -> str:
    group = "quoted" if found.groupdict().get("quoted") else "bare"
    value, (start, end) = found[group], (at - found.start() for at in found.span(group))
    if PLACEHOLDER.fullmatch(value) or (group == "bare" and _is_code_or_prose(found)):
        return found[0]
    return found[0][:start] + MASK + found[0][end:]


def _is_code_or_prose(found: re.Match[str]) -> bool:
    """Such as `token = get_token()`, `password: str` or "the secret: patience"."""
    value, before = found["bare"], found[0][: found.start("bare") - found.start()]
    if before.startswith(":"):
        return False
    # On a line of its own, as in a .env or a YAML file, a password may be a plain word.
    is_whole_line = value.isalpha() and LINE_END.match(found.string, found.end())
    is_a_setting = (before.isupper() and before.endswith("=")) or (is_whole_line and before.startswith("password:"))
    is_a_word = value.strip(".:!?)}]").isalpha() and len(value) < 24
    if value.isdigit() and len(value) < 8 and "token" in before.lower():  # a count
        return True
    return not is_a_setting and (is_a_word or len(value) < 4 or bool(CODE.fullmatch(value)))


def _without_card(found: re.Match[str]) -> str:
    # Three digits after a number in groups may be its security code.
    for number in (found[0], found[0][:19] if found[1] else ""):
        digits = re.sub(r"\D", "", number)
        if ISSUED.fullmatch(digits) and luhn.is_valid(digits):
            return CARD_MASK
    return found[0]
