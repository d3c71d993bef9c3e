/** A chat's versions, the diff between two of them, and an editor. */
function codeView(root) {
  root.innerHTML = `<div class="workbench"><nav class="versions"></nav><div class="version"><div></div><div></div></div></div>`;
  const versions = $(".versions", root);
  const [changes, editor] = $(".version", root).children;
  let id, poll, choice, seen;

  async function look(ended) {
    const asked = choice;
    const reply = await call("code.look", { id, ...asked, seen });
    if (ended() || asked !== choice) return false;
    seen = reply.seen;
    if (!reply.versions) return reply.running;
    draw(versions, reply.versions);
    draw(changes, reply.changes);
    draw(editor, reply.editor);
    return reply.running;
  }

  /** With no version chosen, the view follows the best. */
  function choose(wanted) {
    choice = wanted;
    seen = undefined;
    poll?.now();
  }

  const shownVersion = () => Number($("form", editor).dataset.version);

  handle(root, {
    version: (button) => choose({ version: Number(button.value) }),
    async check(form) {
      const fields = $$("textarea", form);
      const files = Object.fromEntries(fields.map((field) => [field.dataset.file, field.value]));
      await call("code.check", { id, version: shownVersion(), files });
      form.reset();
      choose({});
    },
  });
  changes.addEventListener("change", (event) => choose({ version: shownVersion(), against: Number(event.target.value) }));
  for (const type of ["input", "restored"]) {
    editor.addEventListener(type, () => choice.version || choose({ version: shownVersion() }));
  }

  // Tab leaves the editor, as it does any field, so Enter has to carry the indentation on.
  editor.addEventListener("keydown", (event) => {
    const field = event.target;
    if (event.key !== "Enter" || event.isComposing || !field.matches("textarea:read-write")) return;
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) return field.form.requestSubmit();
    const line = field.value.slice(0, field.selectionStart).split("\n").at(-1);
    const step = line.trimEnd().endsWith(":") ? (field.value.match(/^[ \t]+(?=\S)/m)?.[0] ?? "    ") : "";
    document.execCommand("insertText", false, `\n${line.match(/^[ \t]*/)[0]}${step}`); // keeps Undo working
  });

  return {
    show(wanted) {
      poll?.end();
      if (wanted !== id) {
        id = wanted;
        const edited = unsent.keysOf(id).findLast((key) => key.includes("/check/"));
        choose(edited ? { version: Number(edited.split("/").at(-1)) } : {});
        for (const part of [versions, changes, editor]) draw(part, "");
      }
      poll = new Poll(look, () => {}, 500); // the chat's own feed reports a refusal
    },
    hide: () => poll?.end(),
  };
}

// A result card carries the bytes of each changed file, in a chat and in a comparison alike.
handle(element, { saveFile: (button) => save({ name: button.dataset.name, data: button.value }) });
