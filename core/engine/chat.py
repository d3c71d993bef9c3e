"""One chat, and the background thread of its run. The page and the command line only start and watch it."""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from contextvars import copy_context
from threading import Event as Flag
from threading import RLock, Thread
from typing import Any

from msgspec.structs import replace

from ..errors import FieldError, GreenroomError, InputError
from ..log.conclusion import result
from ..log.domain import Given
from ..log.events import (
    Chosen,
    Event,
    ModelChosen,
    Noted,
    Question,
    Reopened,
    Said,
    Started,
    Stopped,
    StopRequested,
    Turn,
)
from ..log.limits import with_budget
from ..log.log import Log
from ..log.team import USER, Team
from ..log.tool_calls import DENY
from ..phrases import phrase
from ..teams.files import DEFAULT_TEAM, preset
from ..text import gist
from .imported import is_imported
from .model_call import Live
from .requirements import check_parts, not_offered, routes_of, tools_of
from .resources import Resources
from .runner import NEXT, ONE_TURN, Runner
from .store import ChatInfo, Store
from .user_message import STOP_COMMAND, as_title, filtered, user_message


class Chat:
    """A chat's log, and its runner while it has one in this process."""

    def __init__(self, info: ChatInfo, store: Store, resources: Resources) -> None:
        self.id, self.owner = info.id, info.owner
        self.info = info
        self.log = Log(self._save, resources.registry)
        self.error: GreenroomError | None = None  # a failure that could not be written to the log
        self._store = store
        self._resources = resources
        self._runner: Runner | None = None
        self._at_rest = Flag()  # not `Thread.join`, which takes its thread for ended after a Ctrl-C
        self._at_rest.set()
        self._stepping = False
        self._secrets_saved = 0
        self._sending = RLock()  # one sender at a time

    @property
    def title(self) -> str:
        return self.info.title

    @property
    def running(self) -> bool:
        return self._runner is not None

    @property
    def at_work(self) -> bool:
        """Running, and neither told to stop nor done."""
        runner = self._runner
        return runner is not None and not runner.cancel.is_set() and not runner.over

    @property
    def model(self) -> str:
        """The model that the user chose for every agent, if it is still on offer. Else each has its own."""
        chosen = self.log.run.model if self.log.events else ""
        return chosen if chosen in self._resources.model_menu else ""

    @property
    def resumable(self) -> bool:
        """Whether `resume` has work to take up: the last run's, or that of one stopped before a question."""
        if not self.log.events:
            return False
        earlier = self.log.set_aside
        return not self.log.run.ended or bool(earlier and not is_imported(earlier))

    @property
    def live(self) -> list[Live]:
        runner = self._runner
        return list(runner.live.copy().values()) if runner else []

    def refresh(self) -> None:
        """Catch up with what another process has written."""
        with self.log.lock:
            if not self.running:
                if events := self._store.events(self.id, len(self.log.events)):
                    self.log.secrets.values |= self._store.secrets(self.id)
                self.log.fold(events)

    def send(
        self,
        text: str,
        *,
        team: Team | None = None,
        remembers: bool = True,
        notebook: str = "",
        seed: int | None = None,
        step: bool = False,
        token_budget: int | None = None,
        model: str | None = None,
        joined_by: Sequence[tuple[str, Given]] = (),
        **given: Any,
    ) -> None:
        """Join the run in progress, or start the next. `given` is for the domain, such as checks and files.

        With `step`, it asks before each turn after the first. `model` is for every agent from now on: a name
        on the operator's menu, "" for the team's own, or None to keep the chat's choice.
        `joined_by` are further messages, which a new run has from its start.
        """
        with self._sending:
            with self.log.lock:
                if self.at_work and not self.log.run.state.task_info.is_talk:
                    return self.log.append(self._joining(text, given), *self._choosing(model))
            self.pause()  # the user interrupts a discussion, since their message may be the task
            self.wait()
            self.refresh()
            previous, registry = self.log.last, self._resources.registry
            if previous and not previous.ended and self._answers_run(text, given, team):
                return self.join(text, given, model)
            team = team.replace() if team else previous.started.team if previous else preset(DEFAULT_TEAM)
            if budget := token_budget or self._resources.token_budget:
                team = with_budget(team, budget)
            check_parts(team, registry)
            clean, choice = registry.functions.filter(team.input_filters), self._choosing(model)
            said = user_message(text, team)
            mask, mask_words = self.log.secrets.masking(clean), self.log.secrets.masking(clean, keep=False)
            known = self.log.secrets if "credentials" in team.input_filters else None
            detail, said = registry.domain.accept(said, given, mask, previous, joins=False, secrets=known)
            if said.stop:
                raise InputError(phrase("chat.nothing_to_stop"))
            said = filtered(said, mask_words)
            routes = routes_of(team)
            tools = tools_of((team, *routes), self._resources.toolbox)
            seed = secrets.randbits(32) if seed is None else seed
            remembers = remembers and self._resources.memory is not None
            approve = tuple(self._resources.approve)
            started = Started(team, seed, remembers, notebook, tools, routes, detail, approve)
            self._resources.gate.admit(self.info, team)
            with self._held() as held:
                if previous is None:
                    title = as_title(self.title.strip() or said.text, mask_words)
                    self.info = replace(self.info, title=title)
                self.log.append(*self._leaving(), started, said, *choice, *map(Noted, team.notes))
                for words, extras in joined_by:
                    self.log.append(self._joining(words, extras))
                self._stepping = step
                return self._launch(held.pop_all())

    def join(self, text: str, given: Given, model: str | None = None) -> None:
        """Speak in a run that is at rest, and take it up. Words that are no option deny a waiting call."""
        question = self.log.run.question
        if question and question.option(text):
            if self._joining(text, given) != self._joining(text, {}):
                raise InputError(phrase("chat.option_alone", option=question.option(text)))
            return self.resume(text, question.key, model=model)
        with self._sending, self._held() as held:
            run = self.log.run
            if text.strip() == STOP_COMMAND:
                return self.log.append(self._ending(phrase("stop.stop_message")))
            message, choice = self._joining(text, given), self._choosing(model)
            self._resources.gate.admit(self.info, run.team)
            if question and (turn := run.open_turns.get(question.key)):
                message = _as_turn(message, turn, run.messages[-1])
            self.log.append(*(Chosen(key, DENY) for key in run.tools.unapproved), message, *choice)
            self._stepping |= question == NEXT
            return self._launch(held.pop_all())

    def resume(
        self,
        choice: str | None = None,
        question: str | None = None,
        *,
        step: bool = False,
        model: str | None = None,
    ) -> None:
        """Take up a run that is at rest but has not ended. `choice` answers the question with that key."""
        with self._sending:
            if self.at_work:
                if choice is not None:
                    raise InputError(phrase("chat.no_choice"))
                return
            self.wait()
            with self._held() as held:
                chosen = None if choice is None else _chosen(self.log.run.question, choice, question)
                if not self.resumable:
                    return
                events = [*([chosen] if chosen else []), *self._choosing(model)]
                self._resources.gate.admit(self.info, self.log.run.team)
                if chosen is None or chosen.key == NEXT.key:
                    self._stepping = chosen.option == ONE_TURN if chosen else step
                if earlier := self.log.set_aside:
                    events.insert(0, Reopened(earlier.number))
                if events:
                    self.log.append(*events)
                self._launch(held.pop_all())

    def end(self) -> None:
        """End the run with the result that it has, whether it is at work, paused or waiting."""
        with self._sending:
            self.pause()
            self.wait()
            with self._held():
                if self.log.events and not self.log.run.ended:
                    self.log.append(self._ending(phrase("stop.user_ended")))

    def pause(self) -> None:
        """Stop generating now. The run can be resumed."""
        if runner := self._runner:
            runner.cancel.set()

    def request_stop(self) -> None:
        """End the run after the current speaker, if the team has the `ExternalStop` termination."""
        with self.log.lock:
            if self.at_work:
                self.log.append(StopRequested())

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until the chat is at rest, and return whether that came in time."""
        self._at_rest.wait(timeout)
        return not self.running

    def _save(self, position: int, events: Sequence[Event]) -> None:
        if len(kept := self.log.secrets.values.copy()) > self._secrets_saved:
            self._store.save_secrets(self.id, kept)
            self._secrets_saved = len(kept)
        self._store.save(self.info, position, events)
        for event in events:
            self._resources.observe(self.info, event)

    def _answers_run(self, text: str, given: Given, team: Team | None) -> bool:
        """Whether the unfinished run takes the message. If a waiting one cannot, the next run starts."""
        run = self.log.run
        if text.strip() == STOP_COMMAND or (run.question and run.question.option(text)):
            return True
        is_same_team = not team or team.name == run.started.team.name
        if run.question and is_same_team and not run.state.task_info.is_talk:
            with suppress(InputError):
                return bool(self._joining(text, given))
        return False

    def _choosing(self, model: str | None) -> list[Event]:
        """Return the event that changes the chat's model, if it changes."""
        model = self.model if model is None else model
        if model and model not in self._resources.model_menu:
            raise FieldError("model", not_offered("model", model))
        return [] if model == (self.log.run.model if self.log.events else "") else [ModelChosen(model)]

    def _leaving(self) -> list[Event]:
        """Return the end of a discussion or a waiting run, which the next run replaces."""
        run = self.log.last
        is_open = run and not run.ended and (run.question or run.state.task_info.is_talk)
        return [self._ending(phrase("stop.user_ended"))] if is_open else []

    def _ending(self, reason: str) -> Stopped:
        return Stopped(reason, result=result(self.log.run))

    def _joining(self, text: str, given: Given) -> Said:
        """Return the user's message for the run in progress."""
        run, clean = self.log.run, self.log.run.input_filter
        said = user_message(text, run.team)
        run.registry.domain.learn_secrets(run)
        _, said = run.registry.domain.accept(said, given, run.secrets.masking(clean), run, joins=True)
        return filtered(said, run.secrets.masking(clean, keep=False))

    def _held(self) -> ExitStack:
        """Become the chat's only writer, and catch up with the one before."""
        with self._store.hold(self.id) as held:
            self.refresh()
            return held.pop_all()

    def _launch(self, held: ExitStack) -> None:
        self.error = None
        self._runner = Runner(self.log, self.owner, self._resources, one_turn=self._stepping)
        # The sender's context goes along: ZeroGPU finds in it whose quota a call spends.
        self._at_rest = over = Flag()
        Thread(target=copy_context().run, args=(self._drive, self._runner, held, over), daemon=True).start()

    def _drive(self, runner: Runner, held: ExitStack, over: Flag) -> None:
        try:
            with held, self._resources.gate.turn(self.info, runner.cancel):
                runner.drive()
                runner.remember()
        except GreenroomError as error:
            self.error = error
        finally:
            self._runner = None
            over.set()


def _as_turn(message: Said, turn: Turn, last: Said) -> Said:
    """Return the user's message as a human agent's, who hands back to whoever handed off to it."""
    handed_off = last.to == turn.agent and last.source != USER
    return replace(message, source=turn.agent, key=turn.key, to=last.source if handed_off else None)


def _chosen(question: Question | None, choice: str, key: str | None) -> Chosen:
    if question is None or not question.options or key not in (None, question.key):
        raise InputError(phrase("chat.other_choice"))
    if option := question.option(choice):
        return Chosen(question.key, option)
    options = ", ".join(question.options)
    raise InputError(phrase("chat.not_an_option", choice=gist(choice, 60), options=options))
