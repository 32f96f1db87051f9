// The list shows one page at a time, to stay quick in a large corpus. Users' text is only ever set as text.
const PAGE = 50;
const TALKERS = 4;
const DIGITS = { confidence: 2, error: 2, distance: 1 };
const byId = (id) => document.getElementById(id);
const all = (selector) => document.querySelectorAll(selector);
const element = (name, properties) => Object.assign(document.createElement(name), properties);
const { tokens, talkers, flags } = JSON.parse(byId("data").textContent);
const collator = new Intl.Collator(undefined, { numeric: true });
// The view outlives a visit to a token's page, whether that is left by Back or by its link.
const STORED = `${location.pathname} ${tokens.length} ${talkers}`;
const view = { talker: "", search: "", doubtful: false, first: 0, sections: TALKERS, field: null, direction: 1 };
tokens.forEach((token, index) => { token.index = index; });

const linked = (token) => (token.page ? element("a", { href: token.page, textContent: token.id }) : token.id);

function fill(cell, token) {
  const field = cell.dataset.field;
  const value = token[field];
  const button = cell.querySelector("button");
  if (button) {
    button.dataset.token = token.index;
    button.setAttribute("aria-label", `Play the ${field} of ${token.id}`);
    if (!value) button.remove();
  } else if (field === "id") {
    cell.append(linked(token));
  } else {
    cell.textContent = field in DIGITS ? value?.toFixed(DIGITS[field]) : value;
  }
  if (field === "reason") {
    for (const flag of token.flags.split(" ").filter(Boolean)) {
      cell.append(" ", element("abbr", { title: flags[flag], textContent: flag }));
    }
  }
}

function compare(first, second) {
  const [a, b] = [first, second].map((token) =>
    view.field === "reason" ? token.reason + token.flags : token[view.field]);
  const [noA, noB] = [a, b].map((value) => value === null || value === "");
  if (noA || noB) return noA - noB;
  return view.direction * (typeof a === "number" ? a - b : collator.compare(a, b));
}

function chosenTokens() {
  const talker = talkers[view.talker];
  const sought = view.search.trim().toLowerCase();
  const chosen = tokens.filter((token) =>
    (talker === undefined || token.talker === talker) &&
    (token.doubtful || !view.doubtful) &&
    ["id", "label", "word", "status", "reason", "flags"].some((field) => token[field].toLowerCase().includes(sought)));
  return view.field ? chosen.sort(compare) : chosen;
}

function showList() {
  const chosen = chosenTokens();
  const rows = chosen.slice(view.first, view.first + PAGE).map((token) => {
    const row = document.importNode(byId("row").content.firstElementChild, true);
    row.classList.toggle("doubtful", token.doubtful);
    for (const cell of row.cells) fill(cell, token);
    return row;
  });
  byId("tokens").tBodies[0].replaceChildren(...rows);
  byId("shown").textContent = rows.length ? `${view.first + 1}–${view.first + rows.length} of ${chosen.length}` : "none";
  byId("previous").disabled = view.first === 0;
  byId("next").disabled = view.first + PAGE >= chosen.length;
  for (const heading of all("#tokens th")) {
    if (heading.dataset.field !== view.field) heading.removeAttribute("aria-sort");
    else heading.setAttribute("aria-sort", view.direction > 0 ? "ascending" : "descending");
  }
}

function showTalkers() {
  for (const group of all(".talkers")) {
    [...group.children].forEach((section, index) => {
      section.hidden = view.talker ? section.dataset.talker !== view.talker : index >= view.sections;
    });
    group.nextElementSibling.hidden = Boolean(view.talker) || view.sections >= group.children.length;
  }
}

function change(changes) {
  Object.assign(view, changes);
  byId("talker").value = view.talker;
  byId("search").value = view.search;
  byId("doubtful").checked = view.doubtful;
  showTalkers();
  showList();
  try {
    sessionStorage.setItem(STORED, JSON.stringify(view));
  } catch {
    history.replaceState(view, "");
  }
}

function storedView() {
  try {
    return JSON.parse(sessionStorage.getItem(STORED));
  } catch {
    return history.state; // A browser that blocks cookies blocks the storage too.
  }
}

function play(control) {
  const token = tokens[control.dataset.token];
  const sounds = control.dataset.play.split(" ").map((field) => token[field]).filter(Boolean);
  const player = byId("player");
  player.onended = () => {
    for (const playing of all(".playing")) playing.classList.remove("playing");
    if (!sounds.length) return;
    control.classList.add("playing");
    player.src = sounds.shift();
    // A later click interrupts a sound that is still loading.
    player.play().catch((error) => { if (error.name !== "AbortError") throw error; });
  };
  player.onended();
  const facts = [token.label, token.word, token.f1 && `F1 ${token.f1}, F2 ${token.f2} Hz`, token.flags];
  control.closest("section")?.querySelector(".picked").replaceChildren(
    linked(token), ...facts.filter(Boolean).map((fact) => ` · ${fact}`));
}

document.addEventListener("click", ({ target }) => {
  const control = target.closest("[data-play]");
  if (control) play(control);
});
byId("charts")?.addEventListener("keydown", (event) => {
  if (!event.target.dataset.play || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  play(event.target);
});
byId("talker").oninput = ({ target }) => change({ first: 0, talker: target.value });
byId("search").oninput = ({ target }) => change({ first: 0, search: target.value });
byId("doubtful").oninput = ({ target }) => change({ first: 0, doubtful: target.checked });
byId("check")?.addEventListener("click", () => change({ first: 0, talker: "", search: "", doubtful: true }));
byId("previous").onclick = () => change({ first: view.first - PAGE });
byId("next").onclick = () => change({ first: view.first + PAGE });
for (const button of all(".more")) button.onclick = () => change({ sections: view.sections + 3 * TALKERS });
for (const button of all("th button")) {
  const { field } = button.parentElement.dataset;
  button.onclick = () => change({ first: 0, field, direction: view.field === field ? -view.direction : 1 });
}
change(storedView());
