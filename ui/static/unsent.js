/**
 * All that is typed and not sent. It outlasts a reload and a closed tab, is shared by the browser's tabs, and
 * goes at sign-out. It is in IndexedDB, which also holds attached files.
 */
const unsent = new (class {
  closed = false; // after a sign-out, nothing may be written back
  #values = new Map();
  #unstored = new Set(); // the keys that the browser had no room for
  #otherTabs = new BroadcastChannel("greenroom");
  #database;

  constructor() {
    addEventListener("beforeunload", (event) => this.#unstored.size && !this.closed && event.preventDefault());
    this.#otherTabs.onmessage = ({ data: { erased, key, value } }) => {
      if (erased) this.leave();
      else if (value === undefined) this.#values.delete(key);
      else this.#values.set(key, value);
    };
  }

  /** Loads what this account left, and erases what another did. Returns whether there was another. */
  async open(account) {
    try {
      const opening = indexedDB.open("greenroom");
      opening.onupgradeneeded = () => opening.result.createObjectStore("unsent");
      this.#database = await new Promise((resolve, reject) => {
        opening.onsuccess = () => resolve(opening.result);
        opening.onerror = reject;
      });
      for (const [key, name, field] of await this.#transact((store) => store.getAll())) {
        this.#values.set(key, { ...this.get(key), [name]: field });
      }
    } catch {
      // A frame may be denied storage. Then leaving the page asks first.
    }
    const wasAnother = (this.get("owner")?.account ?? account) !== account;
    if (wasAnother) await this.erase();
    await this.set("owner", { account });
    this.#unstored.clear();
    return wasAnother;
  }

  get(key) {
    return this.#values.get(key);
  }

  /** A value is an object, of which only the changed fields are written. Without one, deletes the key. */
  async set(key, value) {
    const old = this.get(key);
    if (this.closed || value === old) return;
    if (value) this.#values.set(key, value);
    else this.#values.delete(key);
    this.#otherTabs.postMessage({ key, value });
    const retries = this.#unstored.delete(key);
    await this.#transact((store) => {
      for (const name of Object.keys({ ...old, ...value })) {
        if (value?.[name] === undefined) store.delete([key, name]);
        else if (retries || value[name] !== old?.[name]) store.put([key, name, value[name]], [key, name]);
      }
    }).catch(() => this.get(key) && this.#unstored.add(key));
  }

  async erase() {
    this.#values.clear();
    this.#otherTabs.postMessage({ erased: true });
    await this.#transact((store) => store.clear()).catch(() => {});
  }

  /** Loads the page afresh, since it still shows what was typed. */
  leave() {
    this.closed = true;
    delete storage("sessionStorage").greenroomRoute;
    location.replace(location.pathname + location.search);
  }

  #transact(request) {
    return new Promise((resolve, reject) => {
      const transaction = this.#database.transaction("unsent", "readwrite");
      const made = request(transaction.objectStore("unsent"));
      transaction.oncomplete = () => resolve(made?.result);
      transaction.onabort = reject;
      transaction.commit(); // now, in case the tab is about to close
    });
  }

  /** A form is known by its chat, its message, its action, and the version or lesson that it is about. */
  keyOf(form) {
    const { submit, version, id } = form.dataset;
    const [chat, at] = ["chat", "at"].map((name) => form.closest(`[data-${name}]`)?.dataset[name]);
    return [chat, at, submit, version ?? id].join("/");
  }

  /** The values of the fields of this form that were changed, by name. */
  of(form) {
    return this.get(this.keyOf(form)) ?? {};
  }

  update(form, changes) {
    const fields = Object.entries({ ...this.of(form), ...changes }).filter(([, value]) => value !== undefined);
    this.set(this.keyOf(form), fields.length ? Object.fromEntries(fields) : undefined);
  }

  keysOf(chat) {
    return [...this.#values.keys()].filter((key) => key.startsWith(`${chat}/`));
  }

  keep(field) {
    const value = { checkbox: () => field.checked, file: () => [...field.files] }[field.type]?.() ?? field.value;
    this.update(field.form, { [this.#nameOf(field)]: value });
  }

  restore(form) {
    const left = this.of(form);
    for (const field of $$("[name]", form)) {
      const value = left[this.#nameOf(field)];
      if (value === undefined) continue;
      if (field.type === "checkbox") field.checked = value;
      else if (field.type === "radio") field.checked = field.value === value;
      else if (field.type === "file") field.files = value.reduce((all, file) => all.items.add(file) && all, new DataTransfer()).files;
      else if (field.value !== value) field.value = value;
      if (field.selectedIndex === -1) field.selectedIndex = 0; // no longer on the menu
      field.closest("details")?.setAttribute("open", "");
    }
    if (Object.keys(left).length) form.dispatchEvent(new Event("restored", { bubbles: true }));
  }

  #nameOf(field) {
    return field.type === "checkbox" && field.hasAttribute("value") ? `${field.name}=${field.value}` : field.name;
  }

  /** From now on, every form keeps its named fields, and gets them back when it is drawn again. */
  watch() {
    const forms = "form[data-submit]:not(dialog *)";
    element.addEventListener("input", ({ target }) => target.name && target.form?.matches(forms) && this.keep(target), true);
    element.addEventListener("reset", ({ target }) => this.set(this.keyOf(target)));
    const restoreIn = (node) => [node, ...$$(forms, node)].forEach((each) => each.matches(forms) && this.restore(each));
    new MutationObserver((changes) => {
      for (const node of changes.flatMap((change) => [...change.addedNodes])) if (node.matches && node.isConnected) restoreIn(node);
    }).observe(element, { childList: true, subtree: true });
    restoreIn($("main"));
  }
})();
