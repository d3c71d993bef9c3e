"""Participants as agents."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from ..log.team import SELECTOR, USER, Agent, Transfer
from ..phrases import phrase
from .clients import model_of, sampling_of
from .fields import Component, Fields, Name, Object, Prose, listing

MAX_AGENTS = 20
ASSISTANT, PROXY, FILTER = "AssistantAgent", "UserProxyAgent", "MessageFilterAgent"
# Agents whose work is in their own code, and the built-in tools and the orders that take its place.
STAND_INS = {
    "CodeExecutorAgent": (("execute_code",), "Run the latest code in the chat, and report what it printed."),
    "MultimodalWebSurfer": (("search", "browse"), "Look up what the team needs, and report what you found."),
}
# These concern streaming, or the tools that are left out.
MOOT = (
    "model_client_stream",
    "metadata",
    "reflect_on_tool_use",
    "tool_call_summary_format",
    "max_tool_iterations",
)


class Cast:
    """A team's agents. `names` leads from each name in the file to its name here."""

    def __init__(self, team: Component, notes: list[str]) -> None:
        participants = team.components("participants")
        if not 1 <= len(participants) <= MAX_AGENTS:
            raise team.fault("participants", f"A team has 1 to {MAX_AGENTS} participants")
        self._notes = notes
        self.names: dict[str, str] = {}
        self.outsiders: set[str] = set()  # handoff targets that are no participant, and so the user
        named = [(self._admit(participant), participant) for participant in participants]
        agents = [self._agent(name, participant) for name, participant in named]
        # Left without a model, an agent would have the default one loaded for it alone.
        model = next((agent.model for agent in agents if agent.model), None)
        self.agents = tuple(replace(agent, model=agent.model or model) for agent in agents)

    def _admit(self, participant: Component) -> str:
        if participant.kind not in (kinds := (ASSISTANT, PROXY, FILTER, *STAND_INS)):
            raise participant.refusal(kinds)
        given: str = participant.need("name", Name)
        if given in self.names:
            raise participant.fault("name", f"The name {given!r} is used twice")
        taken = {name.casefold() for name in (USER, SELECTOR, *self.names.values())}
        spellings = given, *(f"{given[:57]}_{number}" for number in range(2, MAX_AGENTS + 3))
        name = self.names[given] = next(name for name in spellings if name.casefold() not in taken)
        if name != given:
            self._notes.append(phrase("autogen.renamed_agent", given=given, name=name))
        return name

    def _agent(self, name: str, part: Component) -> Agent:
        if part.kind == FILTER:
            self._notes.append(phrase("autogen.message_filter_left_out", agent=name))
            part = part.component("wrapped_agent")
            if part.kind not in (kinds := (ASSISTANT, PROXY, *STAND_INS)):
                raise part.refusal(kinds)
        part.ignore("name", *MOOT)
        agent = Agent(name, f"You are {name}.", part.take("description", Prose, ""))
        agent = replace(agent, role="human") if part.kind == PROXY else self._with_model(agent, part)
        self._notes += part.left_out(name)
        return agent

    def _with_model(self, agent: Agent, part: Component) -> Agent:
        name, notes = agent.name, self._notes
        if part.kind in STAND_INS:
            tools, orders = STAND_INS[part.kind]
            agent = replace(agent, prompt=f"{agent.prompt} {orders}", tools=tools)
            notes.append(
                phrase("autogen.model_stands_in", agent=name, tools=" and ".join(tools), kind=part.kind)
            )
        client = part.component("model_client") if part.kind == ASSISTANT else part.optional("model_client")
        if client:
            agent = replace(agent, model=model_of(client, notes), sampling=sampling_of(client))
            notes += client.left_out(f"{name}'s model")
        if lost := _tools(part):
            notes.append(phrase("autogen.tools_left_out", agent=name, tools=listing(lost)))
        notes += context_notes(part, name)
        prompt = part.take("system_message", Prose, "")
        return replace(
            agent, prompt=prompt if prompt.strip() else agent.prompt, transfers=self._transfers(part)
        )

    def _transfers(self, part: Component) -> tuple[Transfer, ...]:
        transfers: dict[str, Transfer] = {}
        listed = part.take("handoffs", Annotated[list[str | Object], Meta(max_length=100)], [])
        for index, item in enumerate(listed):
            values = {"target": item} if isinstance(item, str) else item
            handoff = Fields(values, f"{part.path}.handoffs[{index}]")
            transfer = self._transfer(handoff)
            if transfers.setdefault(transfer.tool, transfer) is not transfer:
                raise handoff.fault("name", f"Two handoffs are called {transfer.tool!r}")
        return tuple(transfers.values())

    def _transfer(self, handoff: Fields) -> Transfer:
        target: str = handoff.need("target", Name)
        tool = handoff.take("name", Annotated[str, Meta(max_length=100)]) or f"transfer_to_{target}".lower()
        description = handoff.take("description", Prose) or f"Handoff to {target}."
        message = handoff.take("message", Prose, "")
        if message == Transfer(target, tool).announcement:
            message = ""
        if target not in (USER, *self.names):
            self.outsiders.add(target)
            self._notes.append(phrase("autogen.handoff_to_user", target=target, s=target))
        self._notes += handoff.left_out(f"The handoff to {target}")
        return Transfer(self.names.get(target, USER), tool, description, message)


def context_notes(part: Component, owner: str) -> list[str]:
    context = part.optional("model_context")
    if context is None:
        return []
    if context.kind == "UnboundedChatCompletionContext":
        return context.left_out(f"{owner}'s context")
    return [phrase("autogen.context_left_out", agent=owner, kind=context.kind)]


def _tools(part: Component) -> list[str]:
    """Return the names of a participant's tools. A workbench that lists none is named by its kind."""
    tools = part.components("tools")
    for bench in part.components("workbench"):
        tools += bench.components("tools") if bench.kind.startswith("Static") else [bench]
    return [tool.take("name", str) or tool.kind for tool in tools]
