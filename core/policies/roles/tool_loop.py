"""The loop that every agent uses for an ask: call tools, read the results, and at last answer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count

from msgspec.structs import replace

from ...log.events import Answered, Ask, Noted, Step, ToolCall, ToolDone, Turn
from ...log.prompts import Prompts
from ...log.run import WITHOUT_TOOLS, Run
from ...log.team import USER
from ...models.base import Call, Message, Sampling, Signature
from ...models.calls import Action, later_calls, read_reply
from ...models.calls.writing import as_json
from ...models.structured import parse_answer
from ...phrases import phrase
from ...text import fenced, gist, paragraphs
from ...tools.arguments import argument_fault
from ...tools.base import ToolSpec, tools_for
from .tool_fit import FIT_SCHEMA, fit_prompt, is_declined

CORRECTIONS = 2  # replies in a row that hold no call that can be carried out
FINISH = "finish"  # a granted tool whose `message` is the answer, which saves a reply after the last edit

Objection = Callable[[Sequence[Answered]], str]  # why the last of an agent's answers will not do, or ""


def act(
    run: Run, turn: Turn, ask: Ask, tools: Sequence[str] = (), objection: Objection = lambda answers: ""
) -> Answered | Step:
    """Return the answer to the ask, or what has to happen before there is one.

    The agent has the tools that its team file lists, and those of `tools` that exist. With tools,
    it goes on working while there is an objection to its answer.
    """
    if turn.brief:
        ask = replace(ask, brief=f"{turn.brief}\n\n{ask.brief}".strip())
    if turn.subtask:
        ask = replace(ask, sees="task")  # its brief holds all that it needs of the others' work
    return run.answers.get(ask.key) or _Loop(run, turn, ask, tools, objection, run.tool_specs).replay()


def as_data(prompt: Prompts, text: str) -> str:
    """Mark fetched text, so that a model does not take it for its orders."""
    return prompt("tools.retrieved", text=fenced(text, "text"))


def _call_key(reply: Answered, index: int) -> str:
    return f"{reply.key}/call{index + 1}" if index else reply.key


class _Progress:
    """Tells when an agent goes round in circles. A call is news if it, or its result, is new."""

    def __init__(self) -> None:
        self._seen: set[tuple[str, str]] = set()
        self._since_news: list[str] = []  # the last call that was news, and those after it

    def note(self, call: str, result: str) -> None:
        self._since_news = [*self._since_news, call] if (call, result) in self._seen else [call]
        self._seen.add((call, result))

    def would_circle(self, call: str) -> bool:
        return len(self._since_news) > 1 and call in self._since_news


@dataclass
class _Loop:
    """Walks through the steps that the log holds, and stops at the first that it lacks."""

    run: Run
    turn: Turn
    ask: Ask
    granted: Sequence[str]
    objection: Objection
    specs: dict[str, ToolSpec]
    latest: list[Message] = field(default_factory=list)  # the last reply, and what came of it
    recaps: list[str] = field(default_factory=list)  # each call with its result, in prose
    progress: _Progress = field(default_factory=_Progress)
    errors: dict[str, str] = field(default_factory=dict)  # by tool, if its last call failed
    withdrawn: set[str] = field(default_factory=set)
    calls: int = 0
    corrections: int = 0

    @property
    def tools(self) -> dict[str, Signature]:
        useless = self.withdrawn if self.run.has_files else {*self.withdrawn, "search_files"}
        own: Iterable[str] = (
            spec.name for spec in tools_for(self.run.team.agent(self.turn.agent).tools, self.run.tools.specs)
        )
        own = () if self.run.state.task_info.is_talk else own  # any of them might run or change something
        names = *self.granted, *(name for name in own if name not in useless)
        return {name: self.specs[name].signature for name in names if name in self.specs}

    @property
    def at_limit(self) -> bool:
        return self.calls == self.run.team.agent(self.turn.agent).max_steps

    def replay(self) -> Answered | Step:
        previous, answers = "", []
        for number in count(1):
            key = f"{self.ask.key}/step{number}"
            if self.at_limit:
                return self._conclude("tools.step_limit", limit=self.calls)
            if (reply := self.run.answers.get(key)) is None:
                return self._next_step(key, previous)
            offered = self.run.asks[key].tools
            first = read_reply(reply.text, offered)
            if first.tool or first.fault:
                actions = [first, *later_calls(reply.text, offered)]
                if pending := self._carry_out(reply, actions):
                    return pending
                answer = self._answer_in_call(reply, actions)
            elif not first.answer or (self.ask.schema and not parse_answer(first.answer, self.ask.schema)):
                return self._conclude()
            else:
                answer, self.latest = replace(reply, text=first.answer), [Message("assistant", first.answer)]
            answers += [answer] if answer else []
            if answer and f"{self.ask.key}/step{number + 1}" not in self.run.asks:
                if not (objection := self.objection(answers)):
                    return answer
                self.latest.append(Message("user", objection))
            previous = key
        raise AssertionError

    def _answer_in_call(self, reply: Answered, actions: list[Action]) -> Answered | None:
        """The message of a last call of FINISH, if each call before it made work and so needs no reading."""
        done = [self.run.tools.done.get(_call_key(reply, number)) for number in range(len(actions))]
        *others, last = done
        if not (last and last.tool == FINISH and FINISH in self.granted and not last.output.failed):
            return None
        text = str(actions[-1].arguments["message"]).strip()
        return (
            replace(reply, text=text, detail=last.detail)
            if text and all(each and each.detail for each in others)
            else None
        )

    def _next_step(self, key: str, previous: str) -> Step:
        run = self.run
        if not self.tools:
            return self._conclude()
        if run.budget_spent >= 1:
            return self._conclude("tools.out_of_tokens")
        since = run.messages[run.asks.made_after[previous] :] if previous else []
        said = (Message("user", f"{USER}: {each.text}") for each in since if each.source == USER)
        ask = replace(self.ask, key=key, label=phrase("doing.thinking"), schema=None, opening="", stop=())
        return [replace(ask, tools=tuple(self.tools.values()), steps=(*self.latest, *said), follows=previous)]

    def _carry_out(self, reply: Answered, actions: list[Action]) -> Step:
        """Run a reply's calls one after another, since one may count on what an earlier one did."""
        offered = {tool.name: tool for tool in self.run.asks[reply.key].tools}
        calls, results, advice = [], [], []
        for number, action in enumerate(actions):
            if self.at_limit:
                break
            self.calls += 1
            if not (tool := offered.get(action.tool or "")):
                fault = action.fault or self.run.prompt(
                    "tools.unknown", tool=repr(gist(str(action.tool), 60))
                )
                advice.append(self.run.prompt("tools.correct", fault=fault, tools=", ".join(offered)))
                continue
            if not isinstance(result := self._call(_call_key(reply, number), tool, action), str):
                return result
            # Nine letters and digits, which is the one form of id that Mistral takes.
            calls.append(Call(f"call{self.calls:05}", tool.name, as_json(action.arguments)))
            results.append(
                Message("tool", self.run.prompt("tools.response", result=result), call_id=calls[-1].id)
            )
        self.corrections = 0 if calls else self.corrections + 1
        if self.corrections > CORRECTIONS:
            is_talk = self.run.state.task_info.is_talk  # where a call to edit fails, however well it is made
            is_hopeless = self.granted and self.run.uses_tools and not (self.run.tools.done or is_talk)
            return [Noted(WITHOUT_TOOLS)] if is_hopeless else self._conclude("tools.bad_calls")
        if self.run.small_model and not advice:
            advice.append(self.run.prompt("tools.enough"))
        said = Message("assistant", actions[0].thought if calls else reply.text[:1000], tuple(calls))
        self.latest = [said, *results, *(Message("user", text) for text in dict.fromkeys(advice))]
        return []

    def _call(self, key: str, tool: Signature, action: Action) -> str | Step:
        """Return the call's result as the model sees it, or what has to happen first."""
        call = f"{tool.name} {as_json(action.arguments)}"
        if (done := self.run.tools.done.get(key)) is None:
            if self.progress.would_circle(call):
                return self._conclude("tools.circling")
            return self._doubt(key, tool) or [self._request(key, tool.name, action)]
        self.progress.note(call, done.output.text)
        result = self._observation(done)
        if self._is_broken(tool, action, done):
            self.withdrawn.add(tool.name)
            result += "\n" + self.run.prompt("tools.give_up", tool=tool.name)
            if other := self._alternative(tool.name, action):
                if (instead := self.run.tools.done.get(f"{key}/instead")) is None:
                    why = phrase("tools.alternative", tool=tool.name)
                    return [self._request(f"{key}/instead", other, replace(action, thought=why))]
                result += "\n" + self.run.prompt(
                    "tools.instead", tool=other, result=self._observation(instead)
                )
        arguments = gist(repr(action.arguments), 1500)
        self.recaps.append(self.run.prompt("tools.recap", tool=tool.name, arguments=arguments, result=result))
        return result

    def _request(self, key: str, tool: str, action: Action) -> ToolCall:
        return ToolCall(key, self.turn.agent, self.turn.key, tool, action.arguments, action.thought)

    def _observation(self, done: ToolDone) -> str:
        output, spec = done.output, self.specs.get(done.tool)
        text = output.text.replace("</tool_response>", "</ tool_response>") or self.run.prompt("tools.empty")
        if output.failed:
            return self.run.prompt("tools.failed", tool=done.tool, output=text)
        is_document = done.tool == "read_file" and done.tool not in self.granted
        if not output.denied and (output.sources or is_document or (spec and spec.sends_to)):
            return as_data(self.run.prompt, text)
        return fenced(text, "text") if self.run.small_model else text

    def _is_broken(self, tool: Signature, action: Action, done: ToolDone) -> bool:
        """Whether valid calls of one of the agent's own tools have met the same error twice running."""
        if tool.name in self.granted or (done.output.failed and argument_fault(tool, action.arguments)):
            return False
        before, self.errors[tool.name] = (
            self.errors.get(tool.name),
            done.output.text if done.output.failed else "",
        )
        return done.output.failed and before == done.output.text

    def _alternative(self, tool: str, action: Action) -> str | None:
        other = self.tools.get(self.specs[tool].alternative or "") if tool in self.specs else None
        return other.name if other and not argument_fault(other, action.arguments) else None

    def _doubt(self, key: str, tool: Signature) -> Step:
        """Ask a small model whether its first tool fits, where it had only the task's words to go by."""
        run = self.run
        has_more_to_go_by = self.ask.brief or run.follows_up or run.has_files or run.messages[1:]
        if not run.small_model or self.calls > 1 or self.granted or has_more_to_go_by:
            return []
        if answer := run.answers.get(f"{key}/fit"):
            return self._conclude("tools.no_fit", tool=tool.name) if is_declined(answer.text) else []
        steps, greedy = fit_prompt(run.prompt, tool, run.task.text), Sampling(temperature=0, max_tokens=90)
        label = phrase("doing.thinking")
        ask = Ask(f"{key}/fit", self.turn.agent, self.turn.key, label, sees="steps", steps=steps)
        return [replace(ask, schema=FIT_SCHEMA, sampling=greedy)]

    def _conclude(self, why: str = "", **values: object) -> Step:
        """Ask without tools, and with the results as prose, so that the model has no call to imitate."""
        request = self.run.prompt("tools.conclude") if self.recaps else ""
        brief = paragraphs(*dict.fromkeys(self.recaps), request, self.ask.brief)
        notes: Step = [Noted(phrase(why, agent=self.turn.agent, **values))] if why else []
        return [*notes, replace(self.ask, brief=brief)]
