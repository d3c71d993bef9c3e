/** Edit and Regenerate, on each message in `root`. Both open a fork of the chat. */
class Steering {
  constructor(root, chat, refresh) {
    Object.assign(this, { root, chat });
    const where = (inside) => ({ id: chat(), at: Number(inside.closest("[data-at]").dataset.at) });
    const open = (fork) => go(`chat/${fork.id}`);

    async function write(action, args) {
      toast((await call(action, args)).said);
      refresh();
    }

    function close(form) {
      const message = form.previousElementSibling;
      form.reset();
      form.remove();
      $("[data-do=edit]", message).focus();
    }

    handle(root, {
      async edit(button) {
        const { text } = await call("chat.wording", where(button));
        Object.assign(Steering.#reword(button.closest("article")), { value: text }).focus();
      },
      keep: (button) => close(button.form),
      fork: async (form) => open(await call("chat.fork", { ...where(form), text: form.elements.text.value })),
      apply: (button) => write("chat.apply", where(button)),
      undo: () => write("chat.undo", { id: chat() }),
      rerun: async (button) => open(await call("chat.rerun", { ...where(button), mode: button.value })),
      regenerate: async (button) => open(await call("chat.regenerate", where(button))),
    });
    onEscape(root, ".reword", close);
  }

  /** Puts the form for editing under a message, and returns its field. */
  static #reword(message) {
    const form = $("#reword").content.firstElementChild.cloneNode(true);
    message.after(form);
    return form.elements.text;
  }

  /** The buttons are added here, so that a comparison and an exported transcript have none. */
  offer() {
    let imported = false; // such a run cannot be taken up in the middle, so only its task is offered
    for (const message of $$(".event > :is(.started, article)", this.root)) {
      if (message.matches(".started")) imported = false;
      const closed = imported || message.matches(".started, .interrupted, :has(> .steer)");
      imported ||= "imported" in message.dataset;
      if (closed) continue;
      const buttons = $("#steer").content.firstElementChild.cloneNode(true);
      if (message.matches(".from-user")) $("[data-do=regenerate]", buttons).remove();
      message.append(buttons);
      if (unsent.get(`${this.chat()}/${message.parentElement.dataset.at}/fork/`)) Steering.#reword(message);
    }
  }
}
