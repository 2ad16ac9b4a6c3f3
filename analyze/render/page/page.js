// Puts the page together. A table is prepared when first shown, so a long report loads quickly.

const BLOCKS_IN_VIEW = 5;
const NOTES_IN_VIEW = 3;
const CALLERS_IN_VIEW = 3;

/** @type {Record<string, (table: HTMLTableElement) => HTMLElement|null>} */
const CHARTS = {bytes: bytesDraw, bars: barsDraw, timeline: timelineDraw, matrix: matrixDraw};

/** @type {(table: HTMLTableElement, chart: string) => void} */
function chartAdd(table, chart) {
	const figure = CHARTS[chart]?.(table), grid = table.parentElement;
	if (!figure || !grid)
		return;
	grid.before(figure);
	grid.hidden = "chartSuffices" in table.dataset;
	if (chart !== "bytes")
		figure.after(element("details", "", element("summary", "", "As a table"), grid));
}

/** @type {(cell: HTMLElement) => void} A long call chain shows its start, and opens to a list. */
function chainFold(cell) {
	const frames = (cell.textContent ?? "").split(" < "), rest = frames.length - 1 - CALLERS_IN_VIEW;
	if (rest > 0)
		cell.replaceChildren(element("details", "chain",
			element("summary", "", `${frames.slice(0, -rest).join(" < ")} and ${rest} more`),
			element("ol", "", ...frames.map(frame => element("li", "", frame)))));
}

/**
 * The entries of the page's list of terms that TABLE uses, each with the cells that use it.
 * @type {(table: HTMLTableElement) => [HTMLElement, HTMLElement[]][]}
 */
function termsFind(table) {
	const terms = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("#terms div")]);
	return terms.flatMap(term => {
		const keys = term.dataset.keys?.split(" ") ?? [];
		const users = "value" in term.dataset
			? columnCells(table, ...keys).filter(cell => cell.textContent === term.firstChild?.textContent)
			: [...table.rows[0].cells].filter(cell => !cell.hidden && keys.includes(cell.dataset.key ?? ""));
		return users.length ? [[term, users]] : [];
	});
}

/** @type {(table: HTMLTableElement) => void} In a tooltip and, outside the cards, underneath. */
function termsExplain(table) {
	const found = termsFind(table);
	for (const [term, users] of found)
		users.forEach(user => user.title = term.lastChild?.textContent ?? "");
	if (found.length && !table.closest("article"))
		table.after(element("p", "legend faint", ...found.flatMap(([{firstChild, lastChild}]) => [
			element("b", "", `${firstChild?.textContent}:`), ` ${lastChild?.textContent} `])));
}

/** @type {(table: HTMLTableElement) => void} */
function tablePrepare(table) {
	const lines = tableLines(table), chart = table.dataset.chart ?? "";
	delete table.dataset.chart;
	chartAdd(table, chart);
	for (const heading of table.rows[0].cells) {
		if (heading.matches(".number"))
			lines.forEach(line => line.cells[heading.cellIndex].classList.add("number"));
		if (table.matches(".listing"))
			continue;
		heading.append(element("button", "", ...heading.childNodes));
		heading.addEventListener("click", () => tableSort(table, heading));
	}
	for (const cell of columnCells(table, "address", "ip", "op", "verdict", "evidence"))
		cell.classList.add("whole");
	termsExplain(table);
	cellsLink(table);
	columnCells(table, "chain").forEach(chainFold);
}

/** @type {(root: Element) => void} */
function tablesPrepare(root) {
	for (const table of root.querySelectorAll("table"))
		if (table.dataset.chart && !table.closest("[hidden], details:not([open])"))
			tablePrepare(table);
	tablesFit(root);
}

/** @type {(section: Element) => void} Keeps a long list of findings from burying the rest. */
function blocksFold(section) {
	const rest = [...section.querySelectorAll(":scope > article")].slice(BLOCKS_IN_VIEW);
	if (rest.length < 2)
		return;
	const fold = element("details", "more", element("summary", "strong", `${rest.length} more`));
	rest[0].before(fold);
	fold.append(...rest);
}

/** A recording can have a note for each missing library, which must not bury the findings. */
function notesFold() {
	const rest = [...document.querySelectorAll("main > [data-key=caveats]")].slice(NOTES_IN_VIEW);
	if (rest.length < 2)
		return;
	const fold = element("details", "more", element("summary", "", `${rest.length} more notes`));
	rest[0].before(fold);
	fold.append(...rest);
}

/** @type {(prose: Element) => void} Sets `names` and --options as code. */
function proseMark(prose) {
	const parts = (prose.textContent ?? "").split(/(`[^`]+`|(?<= )--[a-z-]+)/);
	prose.replaceChildren(...parts.map((part, at) =>
		at % 2 ? element("code", "", part.replaceAll("`", "")) : part));
}

/** Paper has no scroll bars and no clicks: unfolds the findings, and fits all to its width. */
function printingPrepare() {
	const folds = [...document.querySelectorAll("details.more:not([open])")];
	folds.forEach(fold => fold.setAttribute("open", ""));
	document.body.classList.add("paper");
	tablesPrepare(document.body);
	addEventListener("afterprint", () => {
		folds.forEach(fold => fold.removeAttribute("open"));
		document.body.classList.remove("paper");
		tablesFit(document.body);
	}, {once: true});
}

targetsName();
notesFold();
document.querySelectorAll("main > section").forEach(blocksFold);
document.querySelector("main")?.append(...document.querySelectorAll("main > .absent"));
document.querySelectorAll(".prose > span").forEach(proseMark);
// Each table now explains its own terms.
document.getElementById("terms")?.setAttribute("hidden", "");
navigationStart();
document.addEventListener("toggle", ({target}) => tablesPrepare(/** @type {Element} */ (target)), true);
addEventListener("resize", () => tablesFit(document.body));
addEventListener("beforeprint", printingPrepare);
