from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.text import analysis, dates

NOW = datetime(2025, 3, 4, 9, tzinfo=UTC)  # a Tuesday
# The first day and the length of a period, and ways to name it.
NAMED = {
    ("2023-05-08", 1): "am 8. Mai 2023|le 8 mai 2023|el 8 de mayo de 2023|8 de maio de 2023|l'8 maggio 2023"
    "|op 8 mei 2023|8 мая 2023 года|8 maja 2023 r.|我2023年5月8日说了什么|二〇二三年五月八日|２０２３年５月８日に"
    "|am 08.05.2023|le 08/05/2023|что было 08.05.2023|在2023-05-08那天",
    ("2025-08-01", 1): "am 1. August|le 1er août|1º de agosto|1-го августа|1 sierpnia|8月1号",
    ("2025-03-01", 31): "im März|en mars|en marzo|em março|a marzo|in maart|в марте|w marcu|三月份|3月に",
    ("2024-10-01", 31): "Oktober 2024|octobre 2024|octubre de 2024|в октябре 2024|w październiku 2024|去年10月",
    ("2021-01-01", 365): "im Jahr 2021|en 2021|em 2021|nel 2021|в 2021 году|w 2021 roku|2021年",
    ("2025-03-03", 1): "gestern|qu'ai-je dit hier ?|ayer|ontem|ieri|gisteren|вчера|wczoraj|昨天|昨日の会議"
    "|Was habe ich gestern über The Office gesagt?",
    ("2025-03-02", 1): "vorgestern|avant-hier|antes de ayer|anteontem|l'altro ieri|позавчера|前天|一昨日",
    ("2025-03-01", 1): "vor drei Tagen|il y a 3 jours|hace tres días|há 3 dias|3 dias atrás|tre giorni fa"
    "|drie dagen geleden|три дня назад|3 dni temu|三天前|3日前",
    ("2025-02-24", 7): "letzte Woche|la semaine dernière|la semana pasada|na semana passada|la settimana scorsa"
    "|vorige week|на прошлой неделе|неделю назад|w zeszłym tygodniu|我上周说了什么|先週|1週間前",
    ("2025-01-01", 31): "vor 2 Monaten|hace dos meses|两个月前|2ヶ月前",
    ("2025-02-28", 1): "letzten Freitag|vendredi dernier|el viernes pasado|sexta-feira passada|venerdì scorso"
    "|afgelopen vrijdag|в прошлую пятницу|w zeszły piątek|上周五|先週の金曜日",
    ("2025-03-04", 1): "Was habe ich heute gesagt?|¿Qué dije hoy?|что я сказал сегодня|我今天说了什么|今日何を話した",
}
NO_DATES = (
    "Wer wohnt hier?|Wie woont hier?|Was soll ich heute kochen?|im letzten Jahr des Krieges|Non ci vado mai"
    "|Luca ha 3 anni|Quiero ver el mar|el coche de Julio|Llama a Julio|Liguei a Marco|sept pommes|Quero ter um gato"
    "|il y a 7 jours dans une semaine|Oni mają kota|la marca del coche|Марта любит чай|в 2000 метрах|am 31. Februar"
    "|66 миллионов лет назад|1,5 года назад|двадцать три дня назад|wiele lat temu"
    "|目前天气怎么样|五月天的歌|马上周末了|三个月的计划|今天吃什么|2000年前|優先月額プラン"
    "|Mars 2020 rover|2 Mai Tais|3 Mars bars|What did Ayer write?|Is it in Mei's bag?|version 1.2.2023|Who is Julio?"
)


def found(query):
    periods = dates.periods(analysis.plain(query), NOW, range(2025, 2026))
    return [(f"{period.start:%F}", (period.end - period.start).days) for period in periods]


@pytest.mark.no_database
class TestReading:
    @pytest.mark.parametrize(("query", "period"), [(q, period) for period, qs in NAMED.items() for q in qs.split("|")])
    def test_a_date(self, query, period):
        assert found(query) == [period]

    @pytest.mark.parametrize("query", NO_DATES.split("|"))
    def test_ordinary_words(self, query):
        assert found(query) == []

    @given(st.lists(st.sampled_from([*"0139十两〇年月日天前上周 .", "am ", "mai ", "2024", "vor ", " jahren", "999"])))
    def test_any_query_gives_sound_periods(self, pieces):
        assert all(days > 0 for _, days in found("".join(pieces)))


@pytest.mark.parametrize("query", ["Kaffee am 8. Mai 2023", "Kaffee 2023年5月8日"])
def test_search_prefers_the_day(store, query):
    for drink, month in (("schwarz", 1), ("mit Milch", 5), ("kalt", 9)):
        store.remember(f"Kaffee {drink}", user="ana", occurred_at=datetime(2023, month, 8, 12, tzinfo=UTC))
    assert store.search(query, user="ana")[0].content == "Kaffee mit Milch"
