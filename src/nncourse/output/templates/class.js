// Sorts and filters the table of students. Without it, the page shows them all by name.
const table = document.querySelector("#students table");
const body = table.tBodies[0];
const search = document.querySelector("#search");
const group = document.querySelector("#group");
const collator = new Intl.Collator(undefined, { numeric: true });
const unaccented = (text) => text.normalize("NFKD").replace(/\p{Diacritic}/gu, "").toLowerCase();
const students = [...body.rows].map((row) => ({
  row,
  text: unaccented(`${row.id} ${row.textContent}`),
  groups: row.dataset.groups.split(" "),
}));

function filter() {
  const words = unaccented(search.value).split(/\s+/);
  let shown = 0;
  for (const { row, text, groups } of students) {
    const isInGroup = !group.value || groups.includes(group.value);
    row.hidden = !(isInGroup && words.every((word) => text.includes(word)));
    if (!row.hidden) shown += 1;
  }
  document.querySelector("#shown").textContent = `${shown} of ${students.length}`;
}

function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const isNumber = heading.classList.contains("number");
  const keyed = students.map(({ row }) => {
    const text = row.cells[heading.cellIndex].textContent.trim();
    return { row, key: isNumber ? parseFloat(text) : text };
  });
  // Rows with nothing in this column stay last, whichever way it is sorted.
  const isBlank = ({ key }) => key === "" || Number.isNaN(key);
  const compare = isNumber ? (a, b) => a - b : collator.compare;
  const filled = keyed.filter((each) => !isBlank(each));
  filled.sort((a, b) => sign * compare(a.key, b.key));
  body.replaceChildren(...[...filled, ...keyed.filter(isBlank)].map(({ row }) => row));
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

search.addEventListener("input", filter);
group.addEventListener("change", filter);
document.addEventListener("click", ({ target }) => {
  if (target.closest("#students th")) sortBy(target.closest("th"));
  const link = target.closest("[data-show]");
  if (link) {
    [search.value, group.value] = ["", link.dataset.show];
    filter();
  }
});
// On coming back from a student's page, the browser puts back what was typed and chosen.
window.addEventListener("pageshow", filter);
