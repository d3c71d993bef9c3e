// Gradio runs these scripts as one function, which it gives `element`, `props` and `server`.

const $ = (selector, within = element) => within.querySelector(selector);
const $$ = (selector, within = element) => [...within.querySelectorAll(selector)];

const BUSY_MS = 150; // between looks at something that is running
const IDLE_MS = 2000;
const COURTESY = 8; // a late answer means a queue at the server: wait this many times longer, so that Stop gets through

/** The server said no, and its message is for the user. */
class Refusal extends Error {}
class Unreachable extends Error {}

/** Where a frame is denied storage, values last until the next reload. */
function storage(name) {
  try {
    return window[name] ?? {};
  } catch {
    return {};
  }
}

const token = (storage("localStorage").greenroomToken ??= Array.from(
  crypto.getRandomValues(new Uint8Array(32)),
  (byte) => byte.toString(16).padStart(2, "0"),
).join(""));

/** On a ZeroGPU Space, the page around this frame says whose quota pays. Gradio asks it only for its own queue. */
async function quotaToken() {
  if (!window.supports_zerogpu_headers || !navigator.userActivation?.isActive) return "";
  const { port1, port2 } = new MessageChannel();
  parent.postMessage("zerogpu-headers", "https://huggingface.co", [port2]);
  const headers = await new Promise((resolve) => {
    port1.onmessage = (message) => resolve(message.data);
    setTimeout(resolve, 3000);
  });
  return new Headers(headers ?? {}).get("x-ip-token") ?? "";
}

let account; // who was signed in when the page loaded
const NO_ANSWER = _("Greenroom did not answer. Try again.");

async function call(action, args = {}) {
  const quota = await quotaToken();
  const reply = await server.act({ token, language, action, arguments: args, account, quota }).catch(() => null);
  const signedOut = !reply && (await fetch("config").catch(() => null))?.status === 401;
  const isBack = reply && !$("#offline").hidden;
  $("#offline").hidden = Boolean(reply) || signedOut;
  $("#signed-out").hidden = !signedOut;
  if (!reply) throw new Unreachable(signedOut ? _("Sign in again first.") : NO_ANSWER);
  for (const banner of isBack ? $$(".banner") : []) {
    if (banner.textContent === NO_ANSWER) tell(banner, _("The connection is back. Try again."));
  }
  if (reply.otherAccount) return new Promise(() => unsent.leave());
  if (reply.refused) throw new Refusal(reply.refused);
  return reply;
}

/** Calls `look` again and again, one call at a time. It returns whether things are moving. */
class Poll {
  #ended = false;
  #wake = () => {};
  #hurried = false;

  constructor(look, onRefusal = complain, busy = BUSY_MS, idle = IDLE_MS) {
    let fastest = Infinity;
    const loop = async () => {
      while (!this.#ended) {
        this.#hurried = false;
        const began = performance.now();
        const moving = await look(() => this.#ended).catch((error) => {
          if (error instanceof Unreachable || this.#ended) return false;
          this.end();
          onRefusal(error);
        });
        if (this.#hurried) continue;
        const took = performance.now() - began;
        fastest = Math.min(fastest, took);
        const soon = Math.min(busy + COURTESY * (took - fastest), idle);
        await new Promise((wake) => setTimeout((this.#wake = wake), moving && !document.hidden ? soon : idle));
      }
    };
    loop();
  }

  now() {
    this.#hurried = true;
    this.#wake();
  }

  end() {
    this.#ended = true;
  }
}

const drawn = new WeakMap();

/** Leaves unchanged markup alone, and with it the selection and open folds. The focus follows its id. */
function draw(target, html) {
  if (drawn.get(target) === html) return false;
  drawn.set(target, html);
  const focused = target.contains(document.activeElement) && document.activeElement.id;
  target.innerHTML = html;
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  for (const time of $$("time", target)) {
    const date = new Date(time.dateTime);
    const today = date.toDateString() === new Date().toDateString();
    time.textContent = date.toLocaleString([], today ? { timeStyle: "short" } : { dateStyle: "medium" });
  }
  return true;
}

function tell(banner, text) {
  banner.textContent = text;
  banner.hidden = !text;
}

let toastTimer;
function toast(text, { isBad = true } = {}) {
  $("#toast").classList.toggle("bad", isBad);
  tell($("#toast"), text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(tell, 8000, $("#toast"), "");
}

const complain = (error) => toast(error.message);

/** Runs `handlers[name]` for a click on [data-do=name] and for the submission of [data-submit=name]. */
function handle(root, handlers) {
  const busy = new WeakSet();
  for (const [type, key] of [["click", "do"], ["submit", "submit"]]) {
    root.addEventListener(type, async (event) => {
      const source = event.target.closest(`[data-${key}]`);
      const handler = handlers[source?.dataset[key]];
      if (!handler) return;
      event.preventDefault();
      if (busy.has(source)) return;
      const refusal = $(".refusal", source);
      busy.add(source);
      try {
        if (refusal) tell(refusal, "");
        const sent = type === "submit" && unsent.keyOf(source);
        const typed = unsent.get(sent);
        await handler(source);
        if (unsent.get(sent) === typed) unsent.set(sent); // unless more was typed while it was on its way
      } catch (error) {
        if (refusal) tell(refusal, error.message);
        else complain(error);
      } finally {
        busy.delete(source);
      }
    });
  }
}

/** Asks the button's data-confirm before something is lost. The focus starts on Cancel. */
async function confirmed(button, subject = "") {
  const dialog = $("#doubt");
  $("h2", dialog).textContent = button.dataset.confirm;
  tell($("p", dialog), subject);
  tell($("small", dialog), button.dataset.detail ?? "");
  $(".final", dialog).textContent = button.ariaLabel ?? button.textContent.replace("…", "");
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((closed) => (dialog.onclose = closed));
  return dialog.returnValue === "yes";
}

/** Gives `heir` the focus if what had it is gone or hidden. */
function rescueFocus(heir) {
  const holder = document.activeElement;
  if (holder === document.body || !holder.checkVisibility()) heir?.focus({ preventScroll: true });
}

/** Escape goes to the innermost thing that it can close: `close` gets the `selector` around the focus. */
function onEscape(root, selector, close) {
  root.addEventListener("keydown", (event) => {
    const open = event.key === "Escape" && !event.isComposing && event.target.closest(selector);
    if (!open) return;
    event.stopPropagation();
    close(open);
  });
}

/** `data` is base64. */
function save({ name, text, data }) {
  const content = text ?? Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(URL.revokeObjectURL, 60_000, href);
}

async function encodeFile(file, maxBytes) {
  if (file.size > maxBytes) {
    const [size, limit] = [file.size, maxBytes].map((bytes) => bytes.toLocaleString());
    throw new Refusal(_("{name} has {size} bytes; the limit is {limit}.", { name: file.name, size, limit }));
  }
  const url = await new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(new Refusal(_("{name} cannot be read. Choose it again.", { name: file.name })));
    reader.readAsDataURL(file);
  });
  return { name: file.name, data: url.split(",")[1] ?? "" };
}
