/** One chat, followed in `target`: events are appended, and the live part is redrawn. */
class Feed {
  constructor(target, id, { scroller, onLook = () => {}, onRefusal }) {
    target.innerHTML = `<div class="feed">
      <button class="button" data-do="earlier" hidden>Show earlier messages</button>
      <div class="events" role="log"></div><div class="live"></div>
      <p class="banner bad" role="alert" hidden></p></div>`;
    const root = target.firstChild;
    const [more, events, live, failure] = root.children;
    let start, seen, filename;

    this.poll = new Poll(async (ended) => {
      const look = await call("chat.watch", { id, seen });
      if (ended()) return false;
      const following = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 80;
      start ??= look.start;
      ({ seen, filename } = look);
      more.hidden = start === 0;
      events.insertAdjacentHTML("beforeend", look.events);
      const changed = draw(live, look.live) || look.events;
      tell(failure, look.error);
      onLook(look);
      if (following && changed) scroller.scrollTop = scroller.scrollHeight;
      return look.state === "running";
    }, onRefusal);

    handle(root, {
      async earlier() {
        const page = await call("chat.earlier", { id, before: start });
        const below = scroller.scrollHeight - scroller.scrollTop;
        start = page.start;
        more.hidden = start === 0;
        events.insertAdjacentHTML("afterbegin", page.events);
        scroller.scrollTop = scroller.scrollHeight - below;
      },
      saveCode(button) {
        save({ name: filename, text: $(".code code", button.closest(".result")).textContent + "\n" });
      },
    });
  }
}
