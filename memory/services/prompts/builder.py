"""`chat.prompt`: the messages to send, in which nothing earlier changes unless it must."""

from collections import Counter
from dataclasses import replace
from itertools import islice
from math import inf
from typing import Any
from uuid import UUID

from django.db.models import F, Q
from django.db.models.functions import Now

from memory.contract import principal
from memory.contract.conf import settings
from memory.contract.inputs import edits, payloads
from memory.contract.inputs.messages import ChatPrompt
from memory.contract.inputs.reading import ContextRequest, QueryMessage
from memory.db import templates
from memory.models import Entry, Passage, Recall, Window
from memory.models.visibility import Visibility
from memory.search.context import rendering
from memory.search.context.choices import Need
from memory.services import chats, history, owners, summaries
from memory.services.common.transactions import write
from memory.services.context import builder, queries
from memory.services.history import Turn
from memory.services.prompts import recalls, withdrawn
from memory.text.traits import Trait
from memory.types import ChatItem, Json

AFTER_A_CUT = 0.4  # of the budget. The larger the cut, the longer the start of the prompt then stays the same.
MOST_RECALL = 2000  # tokens for a turn, by default
MOST_RULES = 20  # of the instructions and limits that were given in the part of a chat that has left
STATE = ("max_tokens", "first", "start", "shortened", "sent", "unbound")


def build(developer_id: UUID, request: ChatPrompt) -> list[ChatItem]:
    prompt = Prompt(developer_id, request)
    turns = prompt.of_the_stored() if request.history is None else prompt.of_the_given(request.history)
    turns = _without_unbound_thinking(turns, prompt.window)
    if turns and not principal.current().read_only:
        _save(developer_id, prompt)
    return chats.as_items(turns)


class Prompt:
    def __init__(self, developer_id: UUID, request: ChatPrompt) -> None:
        self.developer_id, self.request = developer_id, request
        self.owners = Visibility(developer_id, request.user, request.agent, request.session)
        in_slots, names = self.owners.in_slots()
        windows = templates.instances(_windows, (in_slots,), names)
        self.window = windows[0] if windows else Window(developer_id=developer_id)
        self.stored: list[Recall] = templates.instances(_in_use, (in_slots,), names)
        self.recalls = {recall.turn: recall for recall in self.stored}
        self.sources: recalls.Sources = {}
        self.unloaded = recalls.keys_in(self.stored)  # they are loaded along with those of a new recall
        self.used: list[Recall] = []
        self.summary: list[rendering.Row] = []

    def of_the_given(self, items: list[Json]) -> list[Turn]:
        turns = history.repaired(
            withdrawn.from_the_given(_as_turns(items), self.owners.session_id()),
            may_end_in_calls=True,
            may_open_anywhere=True,
        )
        if (last := history.last_of_the_user(turns)) is None:
            return turns
        entry = next(
            (
                each.entry
                for each in islice(chats.newest_first(self.developer_id, self.request, 20), 200)
                if each.role == "user"
            ),
            None,
        )
        # The same words may open another run, which needs a recall of its own.
        made = self.recalls.get(turns[last].key)
        if made and last == len(turns) - 1 and not (entry and made.entry_id == entry.pk):
            del self.recalls[made.turn]
        self._recall_for_the_last(turns, entry)
        return self._placed(turns)

    def of_the_stored(self) -> list[Turn]:
        window, cuts = self.window, self.window.shortened
        if self.request.max_tokens > window.max_tokens:
            window.first = None
            cuts.clear()
        window.max_tokens = self.request.max_tokens
        loaded = history.enough(self._since_the_first(), window.max_tokens, inf)
        if not (turns := history.repaired(withdrawn.from_the_stored(loaded))):
            return []
        instructions = chats.instructions(self.developer_id, self.request, turns)
        budget = max(window.max_tokens - history.size(instructions), 1)
        had_left = turns[0].entry is not None and turns[0].entry.pk == window.first
        new = self._recall_for_the_last(turns, None, budget)
        self.summary = summaries.rows(window, budget // 8) if had_left else []

        placed = self._placed(turns)
        kept = history.fitted(placed, budget, AFTER_A_CUT * budget, cuts, results_first=True)
        if len(kept) < len(placed):
            turns = turns[-len(kept) :]
            instructions = chats.instructions(self.developer_id, self.request, turns)
            budget = max(window.max_tokens - history.size(instructions), 1)
            self._open_with(turns, budget, new)
            kept = history.fitted(self._placed(turns), budget, budget, cuts, results_first=True)
        window.shortened = {turn.key: cuts[turn.key] for turn in kept if turn.key in cuts}
        return instructions + history.shortened(kept, cuts)

    def _since_the_first(self) -> Any:
        for turn in chats.newest_first(self.developer_id, self.request, len(self.window.sent) + 5):
            yield turn
            if turn.entry and turn.entry.pk == self.window.first:
                return

    def _open_with(self, turns: list[Turn], budget: int, new: Recall | None) -> None:
        """After a cut, the first turn carries the profile's core, and the rules that were given in what has left."""
        first = turns[0].entry
        assert first
        self.window.first, self.window.start = first.pk, first.position
        self.summary = summaries.rows(self.window, budget // 8)
        if new:  # what has left may now be recalled for it
            del self.recalls[new.turn]
        stated: Any = Passage.objects.filter(session=first.session_id, kind="statement", position__lt=first.position)
        rules = stated.alias(kinds=F("traits").bitand(int(Trait.INSTRUCTION | Trait.LIMIT | Trait.FRAMED)))
        rules = rules.filter(kinds__in=[int(Trait.INSTRUCTION), int(Trait.LIMIT)]).order_by("-position")
        ids = frozenset(rules.values_list("pk", flat=True)[:MOST_RULES])
        request = self._context_request(turns, min(budget // 8, self._recall_tokens()))
        need = Need("hello", labels={"greeting": 1}, at_hand=queries.digests(request), rules=ids)
        self._recall(f"before {turns[0].key}", first, request, turns, need)
        if new:
            self._recall_for_the_last(turns, None, budget)

    def _recall_for_the_last(self, turns: list[Turn], entry: Entry | None, budget: float = inf) -> Recall | None:
        """The recall for the user's last turn, if it has none yet."""
        if (last := history.last_of_the_user(turns)) is None or turns[last].key in self.recalls:
            return None
        room = int(min(self._recall_tokens(), (budget - turns[last].size) / 2))
        return self._recall(turns[last].key, entry or turns[last].entry, self._context_request(turns, room), turns)

    def _recall_tokens(self) -> int:
        given = self.request.recall_tokens
        return min(self.request.max_tokens // 4, MOST_RECALL) if given is None else given

    def _context_request(self, turns: list[Turn], max_tokens: int) -> ContextRequest:
        said = (
            turn for turn in turns if turn.role in ("user", "assistant") and self.window.shortened.get(turn.key) != 0
        )
        query = [
            QueryMessage.model_construct(role=turn.role, content=payloads.words_and_results(turn.item)[0])
            for turn in said
        ]
        fields = self.request.given("max_tokens", "recall_tokens", "history", "session")
        if not self.request.user:
            fields["visitor_session" if self.request.agent else "session"] = self.request.session
        return ContextRequest.model_construct(**fields, query=query, max_tokens=max_tokens)

    def _recall(
        self, key: str, entry: Entry | None, request: ContextRequest, turns: list[Turn], need: Need | None = None
    ) -> Recall:
        """It has only the lines that the prompt does not have yet."""
        lines: list[Json] = []
        if request.max_tokens > 0:
            found = builder.explain(self.developer_id, request, None, need=need)
            lines, sources = recalls.lines_of(self.developer_id, found, request.user, also=self.unloaded)
            self.sources, self.unloaded = self.sources | sources, []
        had = {
            recalls.identity(line)
            for turn in turns
            for recall in self._of(turn, turns)
            for line, _ in self._true(recall)
        }
        lines = [line for line in lines if recalls.identity(line) not in had]
        today = builder.today_of(request)
        earlier = [recall.pk for turn in turns for recall in self._of(turn, turns) if recall.lines]
        self.recalls[key] = recalls.new(self.developer_id, lines, turn=key, entry=entry, today=today, earlier=earlier)
        return self.recalls[key]

    def _of(self, turn: Turn, turns: list[Turn]) -> list[Recall]:
        keys = [f"before {turn.key}", turn.key] if turn is turns[0] else [turn.key]
        return [self.recalls[key] for key in keys if key in self.recalls]

    def _true(self, recall: Recall) -> list[tuple[Json, rendering.Row]]:
        if self.unloaded:
            self.sources, self.unloaded = self.sources | recalls.load(self.developer_id, self.unloaded), []
        return recalls.still_true(recall, self.sources, self.request.agent)

    def _placed(self, turns: list[Turn]) -> list[Turn]:
        self.used, placed, day = [], [], None
        for turn in turns:
            texts = []
            for recall in self._of(turn, turns):
                rows = self.summary * recall.turn.startswith("before") + [row for _, row in self._true(recall)]
                if text := rendering.render(rows, recall.today, even_if_empty=day not in (None, recall.today)):
                    texts.append(text)
                    day = recall.today
                self.used.append(recall)
            placed += turn.as_(edits.with_recall(turn.item, "\n".join(texts))) if texts else [turn]
        return placed


def _own(owners: Visibility) -> Q:
    return Q(session=owners.session_id(), user__external_id=owners.user, agent__external_id=owners.agent)


def _windows(owners: Visibility) -> Any:
    return Window.objects.filter(_own(owners))


def _in_use(owners: Visibility) -> Any:
    return Recall.objects.filter(_own(owners), expires_at=None).order_by("pk")


def _as_turns(items: list[Json]) -> list[Turn]:
    """A framework's messages need have no ids, so a turn is known by its words and by those before it."""
    turns, seen, before = [], Counter[int](), ""
    for item in items:
        turn = Turn(item, "")
        key = history.checksum({"": [before, turn.reading.text, *sorted(turn.reading.calls)]})
        seen[key] += 1
        turns.append(replace(turn, key=f"{key} {seen[key]}"))
        before = turn.reading.text
    return turns


def _without_unbound_thinking(turns: list[Turn], window: Window) -> list[Turn]:
    """A thinking block holds only while all before it is as the model saw it, as in the last prompt."""
    kept: list[Turn] = []
    sent, unbound, has_changed = list[int](), [], False

    def differs(turn: Turn) -> bool:
        is_new = len(sent) >= len(window.sent)
        return turn.is_changed or turn.follows_a_gap if is_new else turn.seen != window.sent[len(sent)]

    for turn in turns:
        stripped = edits.without_thinking(turn.item)
        if stripped is not turn.item and (turn.key in window.unbound or has_changed or differs(turn)):
            unbound.append(turn.key)
        for each in turn.as_(stripped) if turn.key in unbound else [turn]:
            has_changed |= differs(each)
            sent.append(each.seen)
            kept.append(each)
    window.sent, window.unbound = sent, unbound
    return kept


@write
def _save(developer_id: UUID, prompt: Prompt) -> None:
    request, window = prompt.request, prompt.window
    state = {name: getattr(window, name) for name in STATE}
    new = [recall for recall in prompt.used if recall._state.adding]
    # What was deleted meanwhile must not come back with its owners.
    wanted = {recall.entry_id for recall in new if recall.entry_id}
    if wanted and len(Entry.objects.filter(pk__in=wanted).select_for_update(no_key=True).values("pk")) < len(wanted):
        return
    if window.session_id:
        Window.objects.filter(pk=window.pk).update(**state)
        ids = {name: getattr(window, name) for name in owners.OwnerIds._fields}
    else:
        ids = owners.resolve_one(developer_id, (request.user, request.agent, request.session))._asdict()
        Window.objects.bulk_create([Window(developer_id=developer_id, **ids, **state)], ignore_conflicts=True)
    for recall in new:
        vars(recall).update(ids)
    Recall.objects.bulk_create(new)
    if unused := [*({recall.pk for recall in prompt.stored} - {recall.pk for recall in prompt.used})]:
        Recall.objects.filter(pk__in=unused).update(expires_at=Now() + settings().RECALL_TTL)
