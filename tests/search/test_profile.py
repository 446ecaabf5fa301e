"""What a context knows of a person who has only chatted, with the default model and settings."""

from datetime import UTC, date, datetime, timedelta

import pytest

from harness import datasets

pytestmark = pytest.mark.usefixtures("real_model")

NOW = datetime(2025, 6, 16, 9, tzinfo=UTC)  # a Monday
DWARF = [
    "Let's role-play. I'm a dwarf called Thrain and you are the innkeeper.",
    "The innkeeper wipes a tankard. 'What brings you to these hills, master dwarf?'",
    "I drop my axe on the table and ask for a room.",
    "He slides a key across the bar. 'And will you be wanting the stew?'",
    "I'm deathly allergic to mushrooms.",
]


@pytest.fixture
def say(store):
    """Each call is a chat of its own, in which the user and the assistant take turns."""

    def run(days_ago, *turns, user="ana"):
        at = NOW - timedelta(days_ago)
        messages = [
            {"role": ("user", "assistant")[n % 2], "content": text, "occurred_at": at + timedelta(minutes=n)}
            for n, text in enumerate(turns)
        ]
        return store.add_messages(messages, user=user, session=f"{days_ago} {turns[0][:20]}")

    return run


@pytest.fixture
def ask(store, say):
    say(200, "How long should I rest a steak?", "About five minutes, loosely covered.")
    say(190, "What is the capital of Peru?", "Lima.", "And how do I reverse a list in Python?", "Call `reversed`.")
    return lambda query, **options: store.context(query, user="ana", as_of=NOW, **options).text


def profile(store):
    return store.profile(user="ana", as_of=NOW)


def test_a_medication_comes_with_a_question_that_shares_no_word(say, ask):
    say(30, "My GP put me on sertraline")
    assert "My GP put me on sertraline" in ask("Is St John's wort worth trying?")


def test_a_request_gets_all_that_limits_it(say, ask):
    said = ["I've gone vegetarian.", "My daughter has a nut allergy.", "Our flat has no oven."]
    for n, text in enumerate(said):
        say(120 - 30 * n, f"{text} Anyway, can you explain how tides work?", "The moon pulls at the sea.")
    text = ask("What should I cook tonight?")
    assert all(each in text for each in said)
    assert "tides" not in text


def test_an_instruction_is_in_every_context_and_never_without_its_change(say, ask):
    say(60, "From now on, answer in bullet points")
    assert "answer in bullet points" in ask("Who painted the Night Watch?")
    say(10, "Stop using bullet points from now on, I prefer paragraphs.")
    assert "I prefer paragraphs" in ask("Who painted the Night Watch?")


def test_a_greeting_brings_the_core_and_no_chat(store, say, ask):
    say(50, "I'm allergic to penicillin.")
    say(40, "I play the cello.")
    text = ask("Hi there!")
    assert "penicillin" in text
    assert "cello" not in text
    assert "<conversations>" not in text


def test_the_core_is_small_unless_more_is_pinned(store, say):
    for n, food in enumerate(datasets.made_up("changes")["changes"][:40]):
        say(n + 1, f"I'm allergic to {food['question'].split()[-1].strip('.?')}.")
    assert 150 < store.context("Hello", user="ana").tokens <= 250
    store.remember_many([{"content": f"Holds the ticket number {n}", "user": "ana", "pinned": True} for n in range(30)])
    assert store.context("Hello", user="ana").text.count("Holds the ticket") == 30


def test_a_name_in_a_sentence_of_its_own_comes_along(say, ask):
    say(20, "We adopted a cat! Ginger, called Biscuit.")
    assert "Biscuit" in ask("Make a name tag for the cat's collar")


@pytest.mark.parametrize("max_tokens", [60, 80, 120, 2000])
def test_an_earlier_manager_never_stands_without_the_last(say, ask, max_tokens):
    say(150, "My boss is called Helen.")
    say(90, "I have a new manager, Tariq.")
    say(20, "Tariq has left, so I report to Joanna now.")
    text = ask("Draft a note to my boss", max_tokens=max_tokens)
    assert "Joanna" in text


def test_asking_what_is_known_gives_the_profile(say, ask):
    say(170, "I'm a nurse in Leeds.")
    say(2, "Explain photosynthesis.", "Plants turn light into sugar.")
    text = ask("What do you know about me?")
    assert "I'm a nurse in Leeds." in text
    assert "photosynthesis" not in text


@pytest.mark.parametrize(
    ("turns", "frame"),
    [
        (DWARF, "Let's role-play"),
        (["Translate into French: I am allergic to mushrooms."], "Translate into French"),
        (["Here is the start of my story. I was nine when I learnt that I am allergic to mushrooms."], "my story"),
        (["I'll paste a letter from my aunt next.", "Go ahead.", "I am allergic to mushrooms. I live in Ayr."], "aunt"),
        (
            ["Reply to this mail from a customer:\n\nDear Sir,\n" + "I ordered soup. " * 30 + "I can't eat mushrooms."],
            "Reply to this mail",
        ),
    ],
)
def test_framed_words_enter_no_profile_and_come_only_with_their_frame(store, say, ask, turns, frame):
    say(30, *turns)
    assert "mushrooms" not in profile(store).text
    for query in ("What should I cook tonight?", "What did I say about mushrooms?"):
        assert "mushrooms" not in (text := ask(query)) or frame in text
    assert "mushrooms" in text


def test_the_user_speaks_as_themselves_after_a_game(store, say):
    say(30, *DWARF, "He nods gravely.", "OK, let's stop the game now.", "Sure.", "I'm allergic to shellfish.")
    assert [each.text for each in profile(store).statements] == ["I'm allergic to shellfish."]


def test_a_frame_lasts_across_calls(store):
    chat = store.chat(user="ana")
    for n, text in enumerate(DWARF):
        chat.add({"role": ("user", "assistant")[n % 2], "content": text})
    assert not store.profile(user="ana").statements


def test_a_line_about_her_says_who_she_is(say, ask):
    say(9, "My colleague Priya is off work", "I hope it is nothing serious.", "She's lactose intolerant")
    [line] = [line for line in ask("Can I have a cheese recipe?").splitlines() if "lactose" in line]
    assert "Priya" in line


def test_a_plan_enters_with_its_date_while_it_lies_ahead(say, ask):
    say(7, "The plumber is coming next week on Wednesday")
    say(20, "I'm seeing the optician tomorrow")
    text = ask("What's on this week?")
    assert "<today>Monday 2025-06-16</today>" in text
    assert "plumber" in text
    assert "Wed 2025-06-18" in text
    assert "optician" not in text


def test_tomorrow_is_searchable_as_the_day_that_it_means(store, say):
    for days_ago, whom in zip((6, 5, 4, 3), ("dentist", "physio", "optician", "midwife"), strict=True):
        say(days_ago, f"Tomorrow I see the {whom}")
    hits = store.search("Which appointment did I have on 12 June?", user="ana", as_of=NOW)
    assert (hits[0].content, hits[0].day) == ("Tomorrow I see the physio", date(2025, 6, 11))


def test_tomorrow_is_counted_in_the_zone_of_the_message(store):
    message = {"content": "I fly to Oslo tomorrow.", "occurred_at": "2025-06-16T23:30:00-07:00"}
    store.add_messages([message], user="ana")
    assert "tomorrow = Tue 2025-06-17" in store.profile(user="ana", as_of=NOW + timedelta(1)).text


@pytest.mark.parametrize("query", ["What do I need for the test tomorrow?", "How was the test?"])
def test_common_words_are_not_small_talk(say, ask, query):
    say(3, "My driving test is on Tuesday and I must bring my provisional licence.")
    assert "provisional licence" in ask(query)


def test_a_limit_comes_before_the_agents_facts_and_the_persons_likes(store):
    store.remember("Is allergic to peanuts", user="ana")
    dishes = [f"{how} {what}" for how in ("fried", "baked", "raw", "spicy", "cold") for what in "abcdefghijklmnopqrst"]
    store.remember_many([{"content": f"Likes {dish} dumplings for dinner", "user": "ana"} for dish in dishes])
    store.remember_many([{"content": f"Table {n} can be booked for dinner", "agent": "host"} for n in range(40)])
    assert "peanuts" in store.context("book dinner", user="ana", agent="host", max_tokens=300).text


def test_the_owners_name_is_not_the_subject(store):
    store.remember("Ana has two cats", user="ana")
    assert store.search("What car does Ana drive?", user="ana")[0].relevance < 0.3


@pytest.mark.parametrize(
    ("question", "answer", "query"),
    [("你最喜欢什么颜色？", "蓝。", "最喜欢什么颜色"), ("ما هو لونك المفضل؟", "الأزرق", "لونك المفضل")],
)
def test_a_question_in_any_script_comes_with_its_answer(store, question, answer, query):
    store.add_messages([{"role": "assistant", "content": question}, {"content": answer}], user="ana")
    text = store.context(query, user="ana").text
    assert question in text
    assert answer in text


def test_an_answer_that_the_user_disputed_is_no_memory(say, ask):
    say(5, "When does the Marwick pool open?", "The Marwick pool opens at six.", "No, that's wrong, you made that up.")
    assert "at six" not in ask("When does the Marwick pool open?")


def test_a_statement_without_its_full_stop_is_still_recalled(say, ask):
    say(40, "compare these two laptops for me I'm allergic to peanuts")
    assert "allergic to peanuts" in ask("Which street food should I try in Thailand?")
