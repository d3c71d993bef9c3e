"""Independent attempts at the task. Small models resample far better than they repair."""

from msgspec.structs import replace

from ...log.events import Answered, Ask, Step, Turn
from ...log.team import Agent
from ...phrases import phrase
from ...text import paragraphs
from ...workspace.finding.outline import excerpt
from ...workspace.languages import is_python
from ...workspace.python.program import fingerprint
from ..events import Subject
from ..evidence import evidence, last_refusal
from ..modes import CLOSING_FENCE
from ..showing import part
from ..state import LONGEST_WHOLE, CodingRun
from ..talk.agreement import last_wish
from .begun_replies import begun_at_definition, begun_program
from .rotation import place_for_draft

BATCH = 4  # a local model writes four replies in little more than the time of one
HOT = 0.9
SLACK = 200
LARGE_WINDOW, LONG_REPLY = 32_000, 1_000


def repairs_first(run: CodingRun) -> bool:
    """Whether a repair is a better bet than more drafts: the window is large, or replies are dear."""
    is_strong = run.window >= LARGE_WINDOW or run.longest_reply >= LONG_REPLY
    return is_strong and not run.small_model and bool(run.judges) and not run.crew.subtasks


def drafts(run: CodingRun, coder: Agent) -> list[Answered]:
    keys = (_key(coder, number) for number in range(1, coder.drafts + 1))
    return [run.answers[key] for key in keys if key in run.answers]


def draw(run: CodingRun, turn: Turn, coder: Agent, count: int, limit: int) -> Step:
    """Up to `count` more drafts. None at `limit`, at the budget's end, or if all are identical."""
    drawn = drafts(run, coder)
    alike = len({each and fingerprint(each.code) for each in map(run.state.versions.of, drawn)}) == 1
    if drawn and (run.budget_spent >= 1 or (alike and len(drawn) >= max(BATCH, len(run.state.places)))):
        return []
    numbers = range(len(drawn) + 1, min(len(drawn) + count, limit) + 1)
    return [_draft(run, turn, coder, number) for number in numbers]


def writing(run: CodingRun, turn: Turn, coder: Agent, key: str, label: str) -> Ask:
    """An ask for code. When checks say what to write, the reply is begun and ended for the model."""
    reads_chat = run.follows_up and not last_wish(run)
    ask = Ask(key, coder.name, turn.key, label, sees="chat" if reads_chat else "task", produces=True)
    state, mode = run.state, run.state.mode
    if mode.reply_is == "tests" and not is_python(state.workspace.main):
        return replace(ask, brief=run.prompt("project.tests_elsewhere", path=state.workspace.main))
    if mode.brief:
        brief = paragraphs(
            run.prompt(mode.brief), run.prompt("project.tests_import") if state.project.digest else ""
        )
        return replace(ask, brief=brief, opening=mode.opening, stop=(CLOSING_FENCE,) if mode.opening else ())
    wants_code = turn.subtask or (state.checks and (state.task.checks or state.versions.latest))
    is_empty_folder = state.project.digest and not state.base
    return begun_program(run, ask) if wants_code and not (state.places or is_empty_folder) else ask


def editing_advice(run: CodingRun) -> str:
    """How to write edits, and why the last ones were refused."""
    state, refusal = run.state, last_refusal(run)
    has_files = state.base or state.project.digest
    formats = "coder.edits" if run.small_model else "coder.edit_formats"
    return paragraphs(
        run.prompt(formats if has_files else "coder.new_program") if state.mode.changes else "",
        refusal and run.prompt("coder.refused", why=refusal),
    )


def _key(coder: Agent, number: int) -> str:
    """The draft's key. It is the same in every team, and so is its seed, so that teams can be compared."""
    return f"{coder.name}/draft{number}"


def _draft(run: CodingRun, turn: Turn, coder: Agent, number: int) -> Ask:
    state, baseline = run.state, run.state.versions.baseline
    ask = writing(run, turn, coder, _key(coder, number), phrase("doing.draft", number=number))
    given = turn.brief if turn.agent == coder.name else ""
    brief = paragraphs(given, ask.brief, editing_advice(run), last_wish(run))
    ask, shown = replace(ask, brief=brief, detail=Subject(state.base)), state.workspace.listing(state.base)
    if state.mode.changes and state.places:
        ask, shown = _at_a_place(run, ask, number)
    elif state.mode.changes and baseline and baseline.failing:
        ask = replace(ask, brief=paragraphs(evidence(run, baseline), run.prompt("coder.fix"), brief))
    elif state.project.digest and not state.base:
        ask = replace(ask, brief=paragraphs(run.prompt("project.write"), brief))
    sampling, first = coder.sampling, run.answers.get(_key(coder, 1))
    if first:
        sampling = replace(sampling, temperature=max(HOT, sampling.temperature))
    # A token is three or four characters. A small model that writes much more than this is rambling.
    if run.small_model and ask.detail and ask.detail.place:
        sampling = replace(sampling, max_tokens=min(sampling.max_tokens, SLACK + len(shown) // 2))
    elif run.small_model and first:
        longest = SLACK + len(first.reasoning + first.text + shown)
        sampling = replace(sampling, max_tokens=min(sampling.max_tokens, longest))
    return replace(
        ask, label=ask.label if first else "", sampling=None if sampling == coder.sampling else sampling
    )


def _at_a_place(run: CodingRun, ask: Ask, number: int) -> tuple[Ask, str]:
    """The ask pointed at one of the likely places, and the code of that place."""
    state, baseline = run.state, run.state.versions.baseline
    place, times_tried = place_for_draft(state.places, number)
    code = excerpt(state.workspace.all_texts(state.base)[place.path], place)
    ask, is_repair = replace(ask, detail=Subject(place=place)), bool(baseline and baseline.failing)
    # A brief is shortened to fit the window, and the code under discussion is not.
    if len(code) > LONGEST_WHOLE:
        request = paragraphs(part(state, place.path, code), run.prompt("project.change_lines"))
        return replace(ask, brief=paragraphs(request, ask.brief)), code
    ask = begun_at_definition(ask, place.path, code, with_head=times_tried % 2 == 0)
    request = run.prompt("project.repair" if is_repair and run.small_model else "project.change")
    return replace(ask, brief=paragraphs(request, ask.brief)), code
