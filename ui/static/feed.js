/** Scrolls to the end, but not past the head of a result or a question: that matters most. */
function reveal(scroller, card) {
  scroller.scrollTop = scroller.scrollHeight;
  if (!card) return;
  scroller.scrollTop += Math.min(0, card.getBoundingClientRect().top - scroller.getBoundingClientRect().top - 12);
}

/** One chat, followed in `target`: events are appended or revised, and the live parts are redrawn. */
class Feed {
  seen; // how many events are shown

  constructor(target, id, { scroller, onLook = () => {}, onRefusal }) {
    target.innerHTML = `<div class="feed">
      <button class="button" data-do="earlier" hidden>${_("Show earlier messages")}</button>
      <div class="events" role="log"></div>
      <div class="live"></div><div class="live"></div><div class="live" aria-live="polite"></div>
      <div class="live" aria-live="polite"></div>
      <p class="banner bad" role="alert" hidden></p></div>`;
    const root = target.firstChild;
    const [more, events, checklist, live, question, applied, failure] = root.children;
    let start, filename;
    let following = true;
    let top = 0;

    this.poll = new Poll(async (ended) => {
      const look = await call("chat.watch", { id, seen: this.seen });
      if (ended()) return false;
      // The view follows the newest text until the reader scrolls up, and again once they reach the end.
      const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 8;
      following = atEnd || (following && scroller.scrollTop >= top);
      start ??= look.start;
      ({ seen: this.seen, filename } = look);
      more.hidden = start === 0;
      events.insertAdjacentHTML("beforeend", look.events);
      for (const [at, html] of Object.entries(look.revised)) {
        const event = $(`[data-at="${at}"]`, events);
        if (event) event.innerHTML = html;
      }
      const redrawn = [draw(checklist, look.checklist), draw(live, look.live), draw(question, look.question)];
      draw(applied, look.applied);
      tell(failure, look.error);
      onLook(look);
      if (look.events || redrawn.includes(true)) follow();
      top = scroller.scrollTop;
      return look.state === "running";
    }, onRefusal);

    function follow() {
      if (following) reveal(scroller, $(".question, .event:last-child > .result", root));
      top = scroller.scrollTop;
    }
    root.addEventListener("load", follow, { capture: true }); // a picture has no height until then

    handle(root, {
      async earlier() {
        const page = await call("chat.earlier", { id, before: start });
        const below = scroller.scrollHeight - scroller.scrollTop;
        start = page.start;
        more.hidden = start === 0;
        events.insertAdjacentHTML("afterbegin", page.events);
        scroller.scrollTop = scroller.scrollHeight - below;
        rescueFocus($("button, summary, [tabindex]", events));
      },
      saveCode: (button) => save({ name: filename, text: button.value.trimEnd() + "\n" }),
      saveText(button) {
        const parts = $$(".started, figure img, [data-do=saveText]", events);
        const upTo = parts.slice(0, parts.indexOf(button));
        const charts = upTo.slice(upTo.findLastIndex((part) => part.matches(".started")) + 1).filter((part) => part.src);
        save({ name: "result.md", text: [button.value, ...charts.map((chart) => `![](${chart.src})`)].join("\n\n") + "\n" });
      },
    });
  }
}
