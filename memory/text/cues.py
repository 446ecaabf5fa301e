"""Words that show what a query asks for, and what kind of thing a passage says. All take folded text.

They are English, with the commonest greetings and pronouns of some other languages.
"""

import re

from memory.text import analysis

SMALL_TALK = frozenset(
    analysis.words(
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
# They shape a request, and are seldom what it is about.
FRAMING = frozenset(
    analysis.words(
        """
        many much total different type types kind number often ever recently currently current remind remember recall
        mention mentioned said say tell told previous conversation chat discuss discussed talk talked wondering please
        could would suggest suggestions recommend tips advice first past yesterday today ago one ones hi hello thanks
        """
    )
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

ASKS_WHAT_THE_ASSISTANT_SAID = re.compile(
    r"\b(did you|have you (said|told|\w+ed)"
    r"|(you|the (assistant|agent|bot))('ve| have| had| were)? (\w+ly |also |just |once )?"
    r"(\w{2,}[^e\W]ed|said|told|gave|wrote|sent|made)"
    r"|did the (assistant|agent|bot)"
    r"|(your|assistant's) (\w+ )?(advice|answer|suggestion|recommendation|reply|list|explanation)s?"
    r"|(our|the) (previous|last|earlier) (chat|conversation|discussion)|we (discussed|talked|decided)|remind me(?! to)"
    r"|hast du|as-tu|tu m'as|dijiste|recomendaste|voce disse|ты (сказал|советовал))\b|你(之前|刚才|上次)?(说|推荐|建议)"
)
ASKS_WHAT_THE_USER_SAID = re.compile(r"\b(did i (say|tell|mention|ask)|what i (said|told|mentioned|asked))\b")
ASKS_WHEN = re.compile(r"^\W*(when|how long|(in |on )?(what|which) (year|month|day|date))\b")
ASKS_FOR_A_FIGURE = re.compile(r"\b(how (many|much|long|old|often)|total|number|when|cost|price)\b")
ASKS_FOR_A_LIST = re.compile(
    r"\b(how (many|much|often)|total|altogether|combined|average|sum|list|all (of )?(my|our|the)|every(thing)?|each"
    r"|so far|summar\w+|history|(what|which) (\w+ )?(\w+[^s\W]s|people) (do|did|have|has|are|were)"
    r"|wie ?viele?|combien|cuant\w+|quant[oaie]s?|сколько)\b|多少"
)
ASKS_ABOUT_THE_PRESENT = re.compile(r"\b(now|nowadays|currently|current|these days|at the moment|still|latest)\b")
ASKS_ABOUT_THE_PAST = re.compile(r"\b(did|was|were|happened)\b")
ASKS_FOR_A_RECAP = re.compile(
    r"\b((know|remember) (about|of) me|who am i|last time|where were we|le(ft|ave) off"
    r"|what (did|have|were) (we|i|you) (just |been )?(talk|discuss|sa[yi]|tell|told|ask)\w*)\b"
)
ASKERS_OWN = re.compile(
    r"\b(my|mine|our|we|us|users?|recommend|suggest\w*|again|usual|so far"
    r"|mein\w*|mon|mes|mis?|meu|minha|mi[oa]|mijn|мо[йяеи])\b|我"
)
ASKER = re.compile(r"\b(i|(?<!tell )(?<!give )(?<! to )(?<!walk )me|ich|je|я)\b")
REFERS_BACK = re.compile(
    r"^\W*(and|but|or|so|then|also|und|et|y|e|а|и)\b|\b(it|its|that|those|them|they|their|he|she|him|her|his|there"
    r"|ones?|other|same|instead|else|(what|how) about)\b|呢"
)


def plain(text: str) -> str:
    """The form that the patterns take."""
    return analysis.fold(text).replace("’", "'")


def sentences(text: str) -> list[str]:
    return SENTENCE.findall(text)


def is_question(sentence: str) -> bool:
    return sentence.rstrip(" !\"”')").endswith(QUESTION_MARKS)


def is_about_the_asker(folded: str) -> bool:
    """The "I" of a preamble such as "I'm curious." does not count."""
    return bool(ASKERS_OWN.search(folded) or ASKER.search("".join(sentences(folded)[-1:])))


def is_small_talk(folded: str) -> bool:
    """Nothing but greetings, thanks and the like, however drawn out: "heyyy"."""
    rest = UNSPACED_SMALL_TALK.sub(" ", folded)
    return not analysis.UNSPACED.search(rest) and all(
        word in SMALL_TALK or re.sub(r"(\D)\1+$|(\D)\2{2,}", r"\1\2", word) in SMALL_TALK
        for word in analysis.words(rest)
    )
