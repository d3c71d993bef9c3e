"""Where a kind of work, such as coding, plugs in. These base classes give a chat that only talks."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from threading import Event as Flag
from typing import Any, Generic, NamedTuple

from typing_extensions import TypeVar

from ..models.base import Finish
from ..tools.base import Tool
from .events import Answered, Ask, Event, Said, Started, Step
from .functions import Filter
from .secrets import Secrets

RunT = TypeVar("RunT", default=Any)  # `Run`, which is built from these classes and so cannot be imported here
Given = Mapping[str, Any]  # what comes with the user's words, such as checks and files
Job = Callable[[Flag], Event]  # it may run for long, and should stop when the flag is set


class Standing(NamedTuple):
    """How the work stands: all that terminations and general policies know of it."""

    work: Hashable = None  # the latest that was posted, which verdicts are about
    subject: object = None  # the `detail` of an ask about the work as it is now
    failing: bool = False
    proven: bool = False  # it passes the user's checks
    checks: int = 0


class TaskInfo(NamedTuple):
    """What the engine needs to know about a run's task."""

    scope: str = ""  # what it is about; a lesson is recalled only in its own scope
    only_words: bool = True  # it brought no checks and no work of the user's
    needs_model: bool = True
    on_disk: bool = False  # its files are kept outside the log
    unopened: bool = False  # the first job opens it, before a model is loaded and the clock starts
    changes_work: bool = True  # false for a question about the work
    is_talk: bool = False  # the domain's `opening` leads the run, and the user's next message ends it


class Shown(NamedTuple):
    """The domain's part of a prompt."""

    context: Sequence[str] = ()  # sections that follow the task
    short_context: Sequence[str] = ()  # used when `context` does not fit the window
    caption: str = ""
    work: str = ""  # the text under discussion
    begins_reply: bool = True  # whether the ask's `opening` and `stop` are used


class Work(NamedTuple):
    """The work that a message presents."""

    outline: str  # a line that stands for it in a summary; may be empty
    novelty: Hashable  # equal for two pieces of work if the second is no progress


class State(Generic[RunT]):
    """The domain's fold of one run. It is pure, and gets each event before the run does."""

    def __init__(self, run: RunT) -> None:
        self.run = run
        self.attachments: Mapping[str, bytes] = {}  # replaced, not changed in place

    def apply(self, event: Event) -> None:
        pass

    @property
    def standing(self) -> Standing:
        return Standing()

    @property
    def task_info(self) -> TaskInfo:
        return TaskInfo()

    def view(self, ask: Ask, small: bool) -> Shown:
        """Return what the ask's prompt shows. `small` says whether a small model reads it."""
        return Shown()

    def evidence(self) -> str:
        """Describe, for a prompt, how the latest work did in its checks."""
        return ""

    def work_in(self, said: Said) -> Work | None:
        """Return None for a message that presents no work."""
        return None

    def present(self, said: Said, answer: Answered) -> Said:
        """Add to an agent's message the work in the answer that it was made from."""
        return said

    def result(self) -> Any:
        """Return a record with the members of `Conclusion`, or None if the team's words are the result."""
        return None


class Domain(Generic[RunT]):
    def begin(self, run: RunT, previous: Any) -> State[RunT]:
        """Make a run's state. `previous` is the state of the run before, or None."""
        return State(run)

    def accept(
        self,
        said: Said,
        given: Given,
        clean: Filter,
        run: RunT | None,
        joins: bool,
        secrets: Secrets | None = None,
    ) -> tuple[object, Said]:
        """Return a new run's `detail`, and the user's message with what came with it, filtered by `clean`.

        `run` is the chat's last. With `joins`, the message is for that run and the `detail` is not used.
        The credentials of a folder that comes with the message go to `secrets`, if the team masks any.
        """
        return None, said

    def learn_secrets(self, run: RunT) -> None:
        """Tell the chat of the credentials in the run's folder, before it masks more of the user's words."""

    def given(self, said: Said, started: Started | None, before: RunT | None) -> Given:
        """Return what came with a message of the user's, so that an edit can send it again."""
        return {}

    def vet(self, event: Event) -> None:
        """Raise InputError for an imported event that no user could have caused."""

    def read(self, run: RunT, ask: Ask, text: str, finish: Finish) -> object:
        """Return the work in a model's reply, as the answer's `detail`."""
        return None

    def reword(self, run: RunT, said: Said) -> Said:
        """Read the work again from an agent's message whose text the user has edited."""
        return said

    def tools(self, run: RunT) -> Sequence[Tool]:
        """Return the domain's tools, without I/O. Each replaces any other tool of its name."""
        return ()

    def jobs(self, run: RunT) -> Sequence[Job]:
        """Return what has to be done before a policy may see the run, such as running checks."""
        return ()

    def opening(self, run: RunT) -> Step:
        """Return what has to come before the next turn, or `Stopped` if no agent is needed."""
        return []

    def closing(self, run: RunT) -> Step:
        """Return what is left to do before the run ends."""
        return []
