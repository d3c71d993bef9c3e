/** Scrolls to the end, but not past the head of a result card: its status matters most. */
function reveal(scroller, last) {
  scroller.scrollTop = scroller.scrollHeight;
  if (!last?.matches(".result")) return;
  scroller.scrollTop += Math.min(0, last.getBoundingClientRect().top - scroller.getBoundingClientRect().top - 12);
}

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
    let following = true;
    let top = 0;

    this.poll = new Poll(async (ended) => {
      const look = await call("chat.watch", { id, seen });
      if (ended()) return false;
      // The view follows the newest text until the reader scrolls up, and again once they reach the end.
      const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 8;
      following = atEnd || (following && scroller.scrollTop >= top);
      start ??= look.start;
      ({ seen, filename } = look);
      more.hidden = start === 0;
      events.insertAdjacentHTML("beforeend", look.events);
      const changed = draw(live, look.live) || look.events;
      tell(failure, look.error);
      onLook(look);
      if (following && changed) reveal(scroller, events.lastElementChild);
      top = scroller.scrollTop;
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
