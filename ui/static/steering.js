/** Edit and Regenerate, on each message in `root`. Both open a fork of the chat. */
class Steering {
  constructor(root, chat, model) {
    Object.assign(this, { root, chat });
    const where = (inside) => ({ id: chat(), at: Number(inside.closest("[data-at]").dataset.at) });

    async function fork(action, source, args) {
      go(`chat/${(await call(action, { ...where(source), model: model(), ...args })).id}`);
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
      fork: (form) => fork("chat.fork", form, { text: form.elements.text.value }),
      rerun: (button) => fork("chat.rerun", button, { mode: button.value }),
      regenerate: (button) => fork("chat.regenerate", button),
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
