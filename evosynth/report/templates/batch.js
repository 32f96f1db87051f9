// The list shows one page at a time, because browsers allow only so many players. Users' text is only
// ever set as text.
const PAGE = 50;
const CHARTS = 4;
const DIGITS = { confidence: 2, error: 2 };
const byId = (id) => document.getElementById(id);
const { tokens, talkers, flags } = JSON.parse(byId("data").textContent);
const view = { first: 0, charts: CHARTS, field: null, direction: 1, picked: null };
const collator = new Intl.Collator(undefined, { numeric: true });

function fill(cell, token) {
  const field = cell.dataset.field;
  const value = token[field];
  const player = cell.querySelector("audio");
  if (player) {
    if (value) player.src = value;
    else player.remove();
    // A player that has passed the end of an excerpt would go on through the whole recording.
    if (value.includes("#")) player.onpause = () => player.load();
  } else if (field === "id" && token.page) {
    cell.append(Object.assign(document.createElement("a"), { href: token.page, textContent: value }));
  } else {
    cell.textContent = field in DIGITS ? value?.toFixed(DIGITS[field]) : value;
  }
  if (field === "reason") {
    for (const flag of token.flags.split(" ").filter(Boolean)) {
      cell.append(" ", Object.assign(document.createElement("abbr"), { title: flags[flag], textContent: flag }));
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
  if (view.picked) return [view.picked];
  const talker = talkers[byId("talker").value];
  const sought = byId("search").value.trim().toLowerCase();
  const onlyDoubtful = byId("doubtful").checked;
  const chosen = tokens.filter((token) =>
    (talker === undefined || token.talker === talker) &&
    (token.doubtful || !onlyDoubtful) &&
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
}

function showCharts() {
  if (!byId("charts")) return;
  const talker = byId("talker").value;
  const sections = [...byId("charts").children];
  sections.forEach((section, index) => {
    section.hidden = talker ? section.dataset.talker !== talker : index >= view.charts;
  });
  byId("more").hidden = Boolean(talker) || view.charts >= sections.length;
}

function change(changes) {
  Object.assign(view, changes);
  showCharts();
  showList();
}

for (const id of ["talker", "search", "doubtful"]) byId(id).oninput = () => change({ first: 0, picked: null });
byId("previous").onclick = () => change({ first: view.first - PAGE });
byId("next").onclick = () => change({ first: view.first + PAGE });
byId("more")?.addEventListener("click", () => change({ charts: view.charts + 3 * CHARTS }));
byId("charts")?.addEventListener("click", ({ target }) => {
  const picked = tokens[target.dataset.token];
  if (!picked) return;
  byId("search").value = picked.id;
  change({ first: 0, picked });
  byId("list").scrollIntoView();
});
for (const button of document.querySelectorAll("th button")) {
  button.onclick = () => {
    const heading = button.parentElement;
    const direction = view.field === heading.dataset.field ? -view.direction : 1;
    document.querySelector("th[aria-sort]")?.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    change({ first: 0, field: heading.dataset.field, direction });
  };
}
change({});
