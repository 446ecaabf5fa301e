"""The traits and digests of passages as migration 0004 wrote them. A released migration never changes, so neither
does this file, and nothing else may import it."""

import hashlib
import re
import unicodedata

HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
KANA_HANGUL = "\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af"
THAI_LAO_KHMER_MYANMAR = "\u0e01-\u0e4e\u0e81-\u0ece\u1780-\u17d3\u1000-\u103f"
UNSPACED = re.compile(f"[{HAN}{KANA_HANGUL}{THAI_LAO_KHMER_MYANMAR}]+")
WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])+")
ASCII_WORD = re.compile(r"[a-z0-9]+")
ACCENTS = re.compile("(?<![\u0400-\u04ff])[\u0300-\u036f]+|[\u0591-\u05bd\u0640\u064b-\u065f\u0670\u00ad]")
LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ё": "е", "‐": "-", "–": "-"})
OPTIONAL_MARKS = re.compile(
    "(?<=[\u0400-\u04ff])[\u0300\u0301]|[\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u06d6-\u06ed\u093c"
    "\u200d-\u200f\u202a-\u202e\u2060\ufe00-\ufe0f\ufeff]|(?<=[\u0900-\u0dff])\u200c"
)
SAME_LETTERS = str.maketrans(
    {
        "ى": "ي",
        "ی": "ي",
        "ک": "ك",
        "ٱ": "ا",
        "ہ": "ه",
        "ە": "ه",
        "\u0901": "\u0902",
        "ð": "d",
        "þ": "th",
        "ħ": "h",
        "ʼ": "'",
    }
    | {"װ": "וו", "ױ": "וי", "ײ": "יי"}
    | {chr(zero + digit): str(digit) for zero in (0x660, 0x6F0, 0x966) for digit in range(10)}
)


def fold(text):
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", text).casefold())
    decomposed = OPTIONAL_MARKS.sub("", decomposed).translate(SAME_LETTERS)
    return unicodedata.normalize("NFC", ACCENTS.sub("", decomposed)).translate(LETTERS)


def words(folded: str) -> list[str]:
    if folded.isascii():
        return ASCII_WORD.findall(folded)
    return WORD.findall(UNSPACED.sub(" ", folded))


SMALL_TALK = frozenset(
    words(
        """
        hi hiya hey heya hello hullo howdy yo sup wassup whatsup greetings welcome good morning afternoon evening night
        gm gn day weekend week today again back there everyone all folks friend buddy mate dude man bot assistant dear
        how hows what whats s re m ll ve d t are is am was be been do does doing going goes it its things up new with
        you u ya your yours ur i im me we us the a an and or but so to too for of on in at that thats this these
        thanks thank thx thanx ty tysm cheers ta much very many lot lots million bunch appreciate appreciated grateful
        ok okay k kk alright right sure yes yeah yep yup no nope nah not fine well great cool nice perfect awesome
        excellent brilliant lovely wonderful amazing super sweet got gotcha understood noted sounds makes sense works
        bye goodbye goodnight cya see later soon tomorrow ttyl brb take care have had has talk chat speak catch
        please pls plz sorry oops oh ah aha hm um uh wow lol lmao haha hehe hope hoping just really anyone anybody here
        help helps helped helpful can could would will quick question minute moment sec second still around test testing
        nothing else now done enough needed need never mind nevermind nvm problem worries meet long time rest one
        something disturbing bother lifesaver patience taking think gotta run fair helo thnak thanku ate logo جزيلا
        hola buenos buenas dias tardes noches que tal como estas gracias muchas adios hasta luego vale
        ola oi bom boa dia tarde noite tudo bem obrigado obrigada muito tchau
        bonjour bonsoir salut coucou ca va merci beaucoup au revoir bientot bonne journee
        hallo guten morgen tag abend gute nacht wie geht gehts es dir danke vielen dank schon tschuss moin servus
        ciao buongiorno buonasera grazie mille come stai arrivederci hoi bedankt hej tack czesc dziekuje merhaba namaste
        привет здравствуйте спасибо пока как дела добрый день مرحبا شكرا السلام عليكم नमस्ते धन्यवाद
        """
    )
)
UNSPACED_SMALL_TALK = re.compile(
    "[你您]好吗?|谢谢你?|再见|早上好|晚安|好的|こんにちは|こんばんは|おはよう|ありがとう|ございま(?:す|した)|さようなら|안녕(?:하세요)?|감사합니다"
)
FIRST_PERSON = re.compile(
    r"\b(i|im|ive|my|me|mine|we|us|our|ich|mein\w*|wir|je|j|mon|mes|nous|yo|mis?|eu|meu|minha|io|mi[oa]|ik|mijn"
    r"|я|меня|мо[йяеи])\b|[我私僕]"
)
HAS_HAPPENED = re.compile(
    r"\b(i|we)('ve|'d| have| had)? (\w+ly |also |just |once |even |already ){0,3}"
    r"(\w{2,30}ed|was|were|had|got|went|bought|spent|took|made|did|saw|met|ran|read|been|left|found|lost|won|paid|sold)\b"
)
TIME = re.compile(
    r"\b(yesterday|today|tonight|tomorrow|ago|last|next|recently|since|weekend|this (morning|week|month|year))\b"
)
CHANGE = re.compile(
    r"\b(now|nowadays|these days|no (longer|more)|any ?more|instead|actually|after all|used to|going forward|new"
    r"|correction|(scratch|scrap|forget|ignore) (that|the|what)|g[ai]ven? up|turns out|quit|left|sold|broke up"
    r"|(mov|chang|switch|stop|stopp|cancel|cancell|drop|dropp|swap|swapp|replac|updat|upgrad|downgrad|reschedul|postpon"
    r"|renam|migrat|ditch)(e|ed|ing)?|jetzt|nicht mehr|maintenant|desormais|ahora|ya no|agora|теперь)\b|现在|不再"
)
SENTENCE = re.compile(
    r"\S.*?(?:(?<!\b\d)(?<!\b[DdMm]r)(?<!\b[Ss]t)[.!?]+[\"”')]*(?=\s)|(?<=\d)[!?]+(?=\s)|[。！？؟]+|$)", re.MULTILINE
)
QUESTION_MARKS = ("?", "？", "؟")

RECALLED = re.compile(r"<memory>(?:\s|\\n)*<(?:notes|facts|conversations|documents)>.*?(?:</memory>|\Z)", re.DOTALL)
# Some chat templates put the opening tag in the prompt, so that the reply has only the closing one.
REASONING = re.compile(
    r"(?<!`)<(think|thinking|reasoning)>(?:(?!<\1>).)*?</\1>"
    r"|\A\s*<(?:think|thinking|reasoning)>.*"  # cut off
    r"|\A(?:(?!<think>).)*?(?<!`)</think>",
    re.DOTALL,
)

BY_ROLE = {"assistant": 1, "tool": 2, "function": 2, "system": 4, "developer": 4}


def is_question(sentence: str) -> bool:
    return sentence.rstrip(" !\"”')").endswith(QUESTION_MARKS)


def is_small_talk(folded: str) -> bool:
    """Nothing but greetings, thanks and the like, however drawn out: "heyyy"."""
    rest = UNSPACED_SMALL_TALK.sub(" ", folded)
    return not UNSPACED.search(rest) and all(
        word in SMALL_TALK or re.sub(r"(\D)\1+$|(\D)\2{2,}", r"\1\2", word) in SMALL_TALK for word in words(rest)
    )


def spoken(text: str, role: str | None = None) -> str:
    """The text less any context that it quotes, and less an assistant's reasoning."""
    if role in ("tool", "function") and "recalled_from_memory" in text:
        return ""
    if "<" not in text:
        return text
    rest = RECALLED.sub("", text)
    rest = REASONING.sub("", rest) if role == "assistant" else rest
    return text if rest == text else rest.strip()


def traits(text, role):
    folded = fold(text).replace("’", "'")
    stated = " ".join(sentence for sentence in SENTENCE.findall(folded) if not is_question(sentence))
    found = {8: is_small_talk(folded), 16: stated, 256: re.search(r"\d", folded)}
    if role not in BY_ROLE:
        found[32] = is_personal = FIRST_PERSON.search(stated)
        found[64] = HAS_HAPPENED.search(folded) or (is_personal and TIME.search(folded))
        found[128] = CHANGE.search(folded)
    return BY_ROLE.get(role, 0) + sum(trait for trait, holds in found.items() if holds)


def digest(text: str) -> int:
    """The same for texts that differ only in case and spacing."""
    comparable = " ".join(text.casefold().split()).encode("utf-8", "surrogatepass")
    return int.from_bytes(hashlib.blake2b(comparable, digest_size=8).digest(), signed=True)
