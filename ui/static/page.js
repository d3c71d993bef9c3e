// The address says what is open, as in #chat/ID, so reloading and Back both work.

const tabs = {
  chat: chatTab($("#chat")),
  teams: teamsTab($("#teams")),
  compare: compareTab($("#compare")),
  memory: memoryTab($("#memory")),
};
const lastRoutes = {};

function go(route, { replace = false } = {}) {
  const stays = replace || location.hash === `#${route}`;
  history[stays ? "replaceState" : "pushState"](null, "", `${location.pathname}${location.search}#${route}`);
  show(route);
}

function show(route) {
  const [wanted, ...rest] = route.split("/");
  const name = Object.hasOwn(tabs, wanted) ? wanted : "chat";
  lastRoutes[name] = route;
  storage("sessionStorage").greenroomRoute = route; // a frame, as on a Space, reloads without its address
  for (const [other, tab] of Object.entries(tabs)) {
    const selected = other === name;
    Object.assign($(`#tab-${other}`), { ariaSelected: String(selected), tabIndex: selected ? 0 : -1 });
    $(`#${other}`).hidden = !selected;
    if (!selected) tab.hide?.();
  }
  tabs[name].show(...rest);
}

const tabButtons = $$("[role=tab]");
tabButtons.forEach((button, index) => {
  const name = button.getAttribute("aria-controls");
  button.addEventListener("click", () => go(lastRoutes[name] ?? name));
  button.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const next = tabButtons.at((index + step) % tabButtons.length);
    next.focus();
    next.click();
  });
});

element.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.hash.slice(1));
});
addEventListener("pageshow", (event) => event.persisted && unsent.closed && location.reload());

handle(element, {
  signIn: () => location.reload(),
  async signOut(link) {
    unsent.closed = true;
    await fetch(link.href).catch(() => null); // first, or the other tabs would load again still signed in
    await unsent.erase();
    unsent.leave();
  },
  dismiss() {
    $("#banners").classList.add("dismissed");
    rescueFocus($("[role=tab][aria-selected=true]"));
  },
  async copy(button) {
    const code = $("code", button.parentElement);
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = _("Copied");
    } catch {
      getSelection().selectAllChildren(code); // plain HTTP beyond loopback has no clipboard
      button.textContent = _("Selected");
    }
    setTimeout(() => (button.textContent = _("Copy")), 1500);
  },
});

/** Nothing is shown until the account and its teams are known, since what was typed depends on both. */
async function begin(status) {
  offerTeams(await call("teams.list"));
  account = status.account;
  const wasAnother = await unsent.open(account);
  unsent.watch();
  addEventListener("hashchange", () => show(location.hash.slice(1)));
  const route = location.hash.slice(1) || storage("sessionStorage").greenroomRoute;
  $("header.top").inert = false;
  go((!wasAnother && route) || "chat", { replace: true });
}

let shownModels = [];

/** The header names the models that the open chat calls. */
function showModels(names) {
  if (names.join("\n") === shownModels.join("\n")) return;
  shownModels = names;
  statusPoll.now();
}

async function lookAtStatus() {
  const status = await call("status.look", { models: shownModels });
  ProjectChoice.offer(status.projects);
  if (account === undefined) await begin(status);
  draw($("#model"), status.model);
  draw($("#banners"), status.banners);
  draw($("#terms"), status.terms);
  return !status.settled;
}

const statusPoll = new Poll(lookAtStatus, undefined, 500, 5000);
