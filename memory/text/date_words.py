"""How languages other than English write dates. A word that also means something else needs its neighbours."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from memory.text.analysis import HAN, fold

UNITS = ("day", "week", "month", "year")


class Language(NamedTuple):
    """Regular expressions. Spaces part the items of a list, and `_` is a space within one."""

    months: str
    weekdays: str
    numbers: str  # one to six
    units: str
    current: str  # today, this week, this month, this year
    previous: str
    two_days_ago: str
    ago: str
    last_weekday: str
    before_a_day: str
    before_a_month: str
    before_a_year: str
    past: str  # signs of a question about what has happened


EUROPEAN = {
    "de": Language(
        months="januar|jänner februar märz|maerz april mai juni juli august september oktober november dezember",
        weekdays="montag dienstag mittwoch donnerstag freitag samstag|sonnabend sonntag",
        numbers="eine[mr] zwei drei vier fünf sechs",
        units="tag(?:en)? wochen? monat(?:en)? jahr(?:en)?",
        current="heute diese[rn]?_woche diese[nms]_monats? diese[ms]_jahr(?:es)?",
        previous=" ".join(
            ["gestern"]
            + [f"(?:letzt|vorig|vergangen)e[nmrs]?_{unit}(?!_de[sr]_)" for unit in ("woche", "monats?", "jahr(?:es)?")]
        ),
        two_days_ago="vorgestern",
        ago="vor_{count}_{unit}",
        last_weekday="(?:letzt|vorig|vergangen)e[nm]_{weekday}",
        before_a_day="(?<!\\d_)am|vom|zum|dem|den",
        before_a_month="im|seit|anfang|mitte|ende|letzten",
        before_a_year="jahre?|seit|anfang|mitte|ende|sommer|herbst|frühling",
        past="war(?:en)?|hatte|wurde|gesagt|erzählt|besprochen|gesprochen|gemacht|gefragt|passiert|sagte",
    ),
    "fr": Language(
        months="janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        weekdays="lundi mardi mercredi jeudi vendredi samedi dimanche",
        numbers="une? deux trois quatre cinq six",
        units="jours? semaines? mois ans?|années?",
        current="aujourd'hui cette_semaine ce_mois(?:-ci)? cette_année",
        previous="hier semaine_(?:dernière|passée) mois_(?:dernier|passé) an(?:née)?_(?:derni(?:er|ère)|passée?)",
        two_days_ago="avant[-_]hier",
        ago="il_y_a_{count}_{unit}(?!_dans_une?_)",
        last_weekday="{weekday}_(?:dernier|passé)",
        before_a_day="le|du|au",
        before_a_month="en|depuis|début|fin|mois_de",
        before_a_year="en|depuis|début|année",
        past="était|avait|ai(?:-je)?_(?:dit|fait)|parlé|discuté|demandé|s'est(?:-il)?_passé",
    ),
    "es": Language(
        months="enero febrero marzo abril mayo junio julio agosto sep?tiembre octubre noviembre diciembre",
        weekdays="lunes martes miércoles jueves viernes sábado domingo",
        numbers="una? dos tres cuatro cinco seis",
        units="días? semanas? mes(?:es)? años?",
        current="hoy(?!_en_día) esta_semana este_mes este_año",
        previous="ayer|anoche semana_pasada|pasada_semana mes_pasado|pasado_mes(?!_de_) año_pasado|pasado_año",
        two_days_ago="anteayer|antier|antes_de_ayer",
        ago="hace_{count}_{unit}",
        last_weekday="{weekday}_pasado",
        before_a_day="el|del",
        before_a_month="en|desde|(?:mes|principios|mediados|finales)_de",
        before_a_year="en|desde|año|(?:verano|invierno|primavera|otoño)_de",
        past="fue|dije|dijo|dijiste|hablamos|hice|hicimos|dicho|pregunté|ocurrió|qué_pasó",
    ),
    "pt": Language(
        months="janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
        weekdays="segunda(?:-feira)? terça(?:-feira)? quarta(?:-feira)? quinta(?:-feira)? sexta(?:-feira)? "
        "sábado domingo",
        numbers="uma? dois|duas três quatro cinco seis",
        units="dias? semanas? mês|meses anos?",
        current="hoje(?!_em_dia) [nd]?es[ts]a_semana [nd]?es[ts]e_mês [nd]?es[ts]e_ano",
        previous="ontem semana_passada mês_passado ano_passado",
        two_days_ago="anteontem",
        ago="(?:há_|(?=[^_]+_[^_]+_atrás)){count}_{unit}(?:_atrás)?",
        last_weekday="{weekday}_passad[ao]",
        before_a_day="em|dia",
        before_a_month="em|desde|(?:mês|início|meados|final)_de",
        before_a_year="em|desde|ano_de",
        past="foi|disse|falei|falamos|conversamos|fiz|aconteceu|perguntei",
    ),
    "it": Language(
        months="gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
        weekdays="lunedì martedì mercoledì giovedì venerdì sabato domenica",
        numbers="una? due tre quattro cinque sei",
        units="giorn[oi] settiman[ae] mes[ei] ann[oi]",
        current="oggi questa_settimana questo_mese quest'anno",
        previous="ieri settimana_scorsa|scorsa_settimana mese_scorso|scorso_mese anno_scorso|scorso_anno",
        two_days_ago="altro_?ieri|ieri_l'altro",
        ago="{count}_{unit}_fa",
        last_weekday="{weekday}_scors[oa]",
        before_a_day="il|dal|del|l'|dell'",
        before_a_month="nel|scorso|mese_di|inizio|(?:a|ad|in|da)(?=_[a-z]+(?:aio|rzo|ile|ggio|gno|glio|sto|bre)\\b)",
        before_a_year="nel|dal|anno",
        past="detto|parlato|discusso|chiesto|ho_fatto|è_successo",
    ),
    "nl": Language(
        months="januari februari maart april mei juni juli augustus september oktober november december",
        weekdays="maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
        numbers="een twee drie vier vijf zes",
        units="dag(?:en)? week|weken maand(?:en)? jaar|jaren",
        current="vandaag deze_week deze_maand dit_jaar",
        previous="gister(?:en|avond) (?:vorige|afgelopen)_week (?:vorige|afgelopen)_maand (?:vorig|afgelopen)_jaar",
        two_days_ago="eergisteren",
        ago="{count}_{unit}_geleden",
        last_weekday="(?:vorige|afgelopen)_{weekday}",
        before_a_day="op|van|sinds",
        before_a_month="sinds|eind|afgelopen|in(?=_(?:[a-z]+ari|maart|mei|ju[nl]i|augustus|oktober)\\b)",
        before_a_year="sinds|eind|jaar|zomer",
        past="zei|gezegd|verteld|besproken|gedaan|gebeurde?|gevraagd",
    ),
    "pl": Language(
        months="stycz(?:eń|nia|niu) lut(?:y|ego|ym) mar(?:zec|ca|cu) kwie(?:cień|tnia|tniu) maj[au]? "
        "czerw(?:iec|ca|cu) lip(?:iec|ca|cu) sierp(?:ień|nia|niu) wrze(?:sień|śnia|śniu) październik[au]? "
        "listopad(?:a|zie)? grud(?:zień|nia|niu)",
        weekdays="poniedziałek wtorek środ[aę] czwartek piątek sobot[aę] niedziel[aę]",
        numbers="jeden dwa trzy cztery pięć sześć",
        units="dzień|dni tydzień|tygodnie? miesiąc[ey]?|miesięcy rok|lata?",
        current="dziś|dzisiaj tym_tygodniu tym_miesiącu tym_roku",
        previous="wczoraj (?:zesz|ubieg)ł(?:ym|ego)_tygodni[ua] (?:zesz|ubieg)ł(?:ym|ego)_miesiąc[ua] "
        "(?:zesz|ubieg)ł(?:ym|ego)_roku",
        two_days_ago="przedwczoraj",
        ago="(?:{count}_)?{unit}_temu",
        last_weekday="(?:zesz|ubieg)ł[ya]_{weekday}",
        before_a_day="dnia|dniu|z|od",
        before_a_month="we?(?=_[a-z]+(?:u|ym|zie)\\b)|początku|koniec",
        before_a_year="roku|[wz](?=_\\d+_r(?:oku)?\\b)",
        past="był[aoy]?|(?:mówi|powiedzia|robi|pyta)ł(?:[ae][mś]|a)?|rozmawialiśmy|stało",
    ),
    "ru": Language(
        months="январ[ьяе] феврал[ьяе] март[ае]? апрел[ьяе] ма[йяе] июн[ьяе] июл[ьяе] август[ае]? сентябр[ьяе] "
        "октябр[ьяе] ноябр[ьяе] декабр[ьяе]",
        weekdays="понедельник вторник сред[ау] четверг пятниц[ау] суббот[ау] воскресенье",
        numbers="один|одну дв[ае] три четыре пять шесть",
        units="день|дня|дней недел[юиь] месяц(?:а|ев)? года?|лет",
        current="сегодня этой_неделе этом_месяце этом_году",
        previous="вчера прошлой_недел[еи] прошло(?:м|го)_месяц[еа] прошло(?:м|го)_год[уа]",
        two_days_ago="позавчера",
        ago="(?:{count}_)?{unit}_(?:тому_)?назад",
        last_weekday="прошл(?:ый|ую|ое)_{weekday}",
        before_a_day="от|с|за|на",
        before_a_month="в(?=_[а-я]+е\\b)|начале|середине|конце",
        before_a_year="(?:в|с|за|летом|зимой|весной|осенью)(?=_\\d+_?г(?:од[уа]?)?\\b)",
        past="был[аои]?|(?:сказа|говори|обсужда|дела|спрашива)л[аи]?|случилось|произошло",
    ),
}
# These month names are also names of people and things: "2 Mai Tais", "Mars 2020", "Julio".
ALSO_NAMES = re.compile("mars|mai|mei|maj|marco|julio|avril|mayo|augustus")
DIGIT = re.compile(r"\d")
# "Неделю назад" is one week ago, but "семь недель назад" and "двадцать две недели назад" are not one and two.
ONE_OF_A_UNIT = {"день", "неделю", "месяц", "год", "dzien", "tydzien", "miesiac", "rok"}
START_OF_A_NUMBER = re.compile(r"(?:\d[., ]|(?:дцать|десят|сорок|сто|dziescia|dziesci|dziesiat|nt[ae] e) )$")
# These are signs of French. "Hier" means yesterday only there, and "here" in German and Dutch.
FRENCH = re.compile(
    r"\b(?:(?:j|qu|s|c)'[aeh]|d'hier|(?:ai|avons|avez|nous|vous|quoi|quel(?:le)?s?|qui|etait|soir|matin)\b)"
)
ENGLISH = re.compile(r"\b(?:the|and|of|what|when|who|which|where|why|how|did|does|my|you|about|with|from|that|is)\b")
NOT_ENGLISH = re.compile(
    r"\b(?:ich|habe|wir|uber|und|je|j'ai|nous|que|dije|sobre|che|cosa|ho|ik|wat|het|heb|wie|er|een|sie|czy|mowil\w*)\b"
    "|[\u0400-\u04ff]"
)

# Chinese and Japanese. With no spaces, the end of one word and the start of the next can spell a date: 目前天气.
CHINESE_DIGITS = "〇一二三四五六七八九"
NUMERAL = "(?:\\d{1,3}|[一二三四五六七八九十两兩]{1,3})"
NO_NUMERAL = "(?<![\\d〇零一二三四五六七八九十百千万两兩])"
WEEK = "(?:[个個]?(?:星期|礼拜|禮拜)|[周週](?![期围圍边邊年刊]))"
LAST = "(?<![以马馬晚早加身网網路线線会會楼樓世界上])上"
HAS_IDEOGRAPHS = re.compile(f"[{HAN}]")
UNSPACED_RELATIVE = {
    ("day", 2): "一昨日|(?<![目之以当當提眼从從空大])前天",
    ("year", 2): "一昨年",
    ("week", 2): f"先々週|上上{WEEK}",
    ("month", 2): "先々月|上上[个個]月",
    ("day", 1): "昨[天日晚夜晩]",
    ("week", 1): f"(?<![優宛])先週|{LAST}{WEEK}",
    ("month", 1): f"(?<![優宛])先月|{LAST}[个個]月",
    ("year", 1): "昨年|(?<![过過失除减減死回出])去年",
    ("day", 0): "(?<![如当當至])今[天日]|今朝",
    ("week", 0): f"今週|(?<![日基成根])[这這本]{WEEK}",
    ("month", 0): "今月|[这這][个個]月|(?<![日基成根])本月",
    ("year", 0): "(?<![如当當至])今年",
}
UNSPACED_UNITS = ("[天日]", f"{WEEK}間?", "[个個ヶケかカヵ]月", "年")
UNSPACED_PAST = "了|[说說聊提][过過]|[说說]的|した|った|いた|れた|べた"


class Patterns(NamedTuple):
    """`calendar` goes from the most exact to the least. A relative phrase is known by the name of its group."""

    calendar: list[re.Pattern[str]]
    without_digits: list[re.Pattern[str]]  # those of `calendar` that need none
    relative: re.Pattern[str]
    past: re.Pattern[str]


def _plain(pattern: str) -> str:
    return fold(pattern).replace("_", " ")


def _any(items: str) -> str:
    return "|".join(map(_plain, items.split()))


@lru_cache(1024)
def position(word: str, items: str) -> int:
    return next(n for n, item in enumerate(items.split()) if re.fullmatch(_plain(item), word))


@cache
def european(code: str) -> Patterns:
    words = EUROPEAN[code]
    month, year = rf"(?P<month>{_any(words.months)})\b(?!')", r"(?P<year>(?:19|20)\d\d)(?![\da-qs-z]|[.,-]\d)"
    day = r"(?P<day>\d{1,2})(?:\.|er|o|°|-?го|-?е)?"
    calendar = (
        rf"(?P<lead>(?:{_plain(words.before_a_day)}) ?)?(?P<day>\d\d?)[./-](?P<month>\d\d?)[./-]{year}",
        rf"(?P<lead>(?:{_plain(words.before_a_day)}) ?)?{day} (?P<of>de )?{month}(?:,? (?:del? )?{year})?",
        rf"(?P<lead>(?:{_plain(words.before_a_month)}) )?{month} (?P<of>del? )?{year}",
        rf"(?P<lead>(?:{_plain(words.before_a_month)}) ){month}",
        rf"(?P<lead>(?:{_plain(words.before_a_year)}) ){year}",
    )
    relative = [
        f"(?P<day2>{_plain(words.two_days_ago)})",
        *(
            f"(?P<{unit}{back}>{_plain(phrase)})"
            for back, phrases in enumerate((words.current, words.previous))
            for unit, phrase in zip(UNITS, phrases.split(), strict=True)
        ),
        _plain(words.ago).format(
            count=rf"(?P<count>\d{{1,3}}|{_any(words.numbers)})", unit=f"(?P<unit>{_any(words.units)})\\b"
        ),
        _plain(words.last_weekday).format(weekday=f"(?P<weekday>{_any(words.weekdays)})"),
    ]
    compiled = [re.compile(rf"(?<![\w./-]){pattern}") for pattern in calendar]
    return Patterns(
        compiled,
        [compiled[3]],
        re.compile(rf"\b(?:{'|'.join(relative)})\b"),
        re.compile(rf"\b(?:{_plain(words.past)})\b"),
    )


@cache
def unspaced() -> Patterns:
    year = "(?P<year>(?:19|20)\\d\\d|[一二][〇零一二三四五六七八九]{3}) ?年"
    calendar = (
        "(?<![a-z-])(?P<year>(?:19|20)\\d\\d)[/.-](?P<month>\\d\\d?)[/.-](?P<day>\\d\\d?)(?![\\d-])",
        f"(?:{year} ?|(?P<back>去年|昨年|今年)の?)?(?P<month>{NUMERAL}) ?月"
        f"(?: ?(?P<day>{NUMERAL}) ?[日号號]|(?![天雨花病亮饼餅]))",
        f"{year}(?![前代間间])",
    )
    relative = [
        f"(?:{LAST}{WEEK}|先週の?(?=.曜))(?P<weekday>[一二三四五六日天](?![起共直些般样樣下本气氣])|[月火水木金土](?=曜))曜?日?",
        *(f"(?P<{unit}{back}>{phrase})" for (unit, back), phrase in UNSPACED_RELATIVE.items()),
        f"{NO_NUMERAL}(?P<count>{NUMERAL}) ?(?P<unit>{'|'.join(UNSPACED_UNITS)})[以之]?前",
    ]
    compiled = [re.compile(NO_NUMERAL + pattern) for pattern in calendar]
    return Patterns(
        compiled,
        compiled[1:],
        re.compile("|".join(relative)),
        re.compile(UNSPACED_PAST),
    )


def number(written: str) -> int:
    """In digits, or in Chinese numerals: 二十三, or 二〇二三 for a year."""
    digits = written.translate(str.maketrans(CHINESE_DIGITS + "零两兩", "0123456789022"))
    tens, ten, ones = digits.partition("十")
    return int(tens or 1) * 10 + int(ones or 0) if ten else int(digits)
