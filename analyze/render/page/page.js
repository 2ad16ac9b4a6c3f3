// Makes the page's tables sortable, their rows expandable, and puts the charts above them.

const BLOCKS_IN_VIEW = 5;

/** @type {(first: HTMLElement, second: HTMLElement) => number} */
function cellCompare(first, second) {
	const [a, b] = [first, second].map(cell => cell.textContent ?? "");
	if (first.dataset.value && second.dataset.value)
		return Number(first.dataset.value) - Number(second.dataset.value);
	if ("address" in first.dataset && "address" in second.dataset)
		return Number(BigInt(a) - BigInt(b));
	return textCompare(a, b);
}

/** @type {(line: Element) => HTMLElement|null} The row under LINE that holds its details. */
function lineDetail(line) {
	const next = line.nextElementSibling;
	return next instanceof HTMLElement && next.matches(".detail") ? next : null;
}

/**
 * Numbers start with the largest and text with A; the next click reverses. Nulls stay last.
 * @type {(table: HTMLTableElement, heading: HTMLTableCellElement) => void}
 */
function tableSort(table, heading) {
	const before = heading.getAttribute("aria-sort");
	const descending = before ? before === "ascending" : heading.matches(".number");
	for (const other of table.rows[0].cells)
		other.removeAttribute("aria-sort");
	heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
	const entries = tableLines(table).map(line => (
		{line, detail: lineDetail(line), cell: line.cells[heading.cellIndex]}));
	entries.sort((a, b) => +a.cell.matches(".null") - +b.cell.matches(".null") ||
		(descending ? -1 : 1) * cellCompare(a.cell, b.cell));
	for (const {line, detail} of entries)
		table.tBodies[0].append(line, ...detail ? [detail] : []);
}

/**
 * Details are prepared when they are first opened, so that a long report loads quickly.
 * @type {(line: HTMLTableRowElement, detail: HTMLElement) => void}
 */
function lineMakeExpandable(line, detail) {
	const button = element("button", "");
	button.ariaLabel = "details";
	button.ariaExpanded = "false";
	line.cells[0].prepend(button);
	line.classList.add("opens");
	detail.hidden = true;
	line.addEventListener("click", () => {
		if (line.contains(getSelection()?.anchorNode ?? null) && !getSelection()?.isCollapsed)
			return;
		detail.hidden = !line.classList.toggle("open");
		button.ariaExpanded = String(!detail.hidden);
		tablesPrepare(detail);
	});
}

/** @type {(table: HTMLTableElement, chart: string) => void} */
function chartAdd(table, chart) {
	const figure = CHARTS[chart]?.(table), grid = table.parentElement;
	if (!figure || !grid)
		return;
	grid.before(figure);
	if (chart !== "bytes")
		figure.after(element("details", "", element("summary", "", "As a table"), grid));
}

/** @type {(table: HTMLTableElement) => void} */
function tablePrepare(table) {
	const lines = tableLines(table);
	for (const heading of table.rows[0].cells) {
		heading.append(element("button", "", ...heading.childNodes));
		heading.addEventListener("click", () => tableSort(table, heading));
		if (heading.matches(".number"))
			lines.forEach(line => line.cells[heading.cellIndex].classList.add("number"));
	}
	for (const line of lines) {
		const detail = lineDetail(line);
		if (detail)
			lineMakeExpandable(line, detail);
	}
	const chart = table.dataset.chart ?? "";
	delete table.dataset.chart;
	chartAdd(table, chart);
}

/** @type {(root: Element) => void} */
function tablesPrepare(root) {
	for (const table of root.querySelectorAll("table"))
		if (table.dataset.chart && !table.closest("[hidden], details:not([open])"))
			tablePrepare(table);
}

/** @type {(section: Element) => void} Keeps a long list of findings from burying the rest. */
function blocksFold(section) {
	const rest = [...section.querySelectorAll(":scope > article")].slice(BLOCKS_IN_VIEW);
	if (rest.length < 2)
		return;
	const fold = element("details", "", element("summary", "strong", `${rest.length} more`));
	rest[0].before(fold);
	fold.append(...rest);
	fold.addEventListener("toggle", () => tablesPrepare(fold));
}

/** @type {(prose: Element) => void} Sets `names` and --options as code. */
function proseMark(prose) {
	const parts = (prose.textContent ?? "").split(/(`[^`]+`|(?<= )--[a-z-]+)/);
	prose.replaceChildren(...parts.map((part, at) =>
		at % 2 ? element("code", "", part.replaceAll("`", "")) : part));
}

document.querySelectorAll("main > section").forEach(blocksFold);
document.querySelector("main")?.append(...document.querySelectorAll("main > .absent"));
document.querySelectorAll(".prose > span").forEach(proseMark);
for (const title of document.querySelectorAll("main > section:not(.absent) > h2")) {
	const section = /** @type {HTMLElement} */ (title.parentElement);
	section.id = section.dataset.key ?? "";
	const link = element("a", "", section.id.replaceAll("_", " "));
	link.setAttribute("href", "#" + section.id);
	document.querySelector("nav")?.append(link);
}
tablesPrepare(document.body);
