// The search, the links and the address. The address holds all that a reader has done, such as
// #search=queue&open=3,5&at=line-5, so that it can be sent to someone and Back undoes a step.

/** @typedef {{search: string, open: string[], at: string}} View AT is an element's id. */

const linesTable = /** @type {HTMLTableElement|null} */ (
	document.querySelector("section[data-key=lines] > .grid > table"));
const searchBox = /** @type {HTMLInputElement} */ (document.querySelector("nav input"));
const lineRows = linesTable ? tableLines(linesTable) : [];
const findingCards = [...document.querySelectorAll("section[data-key=findings] > article")];

/** @type {(line: Element) => string} */
const lineNumber = line => line.id.replace("line-", "");

/** @type {(root: Element, key: string) => string} */
const headlinePart = (root, key) =>
	root.querySelector(`header [data-key=${key}]`)?.textContent ?? "";

/**
 * Those of a finding's lines that are on the page.
 * @type {(card: Element) => {all: HTMLTableRowElement[], costliest?: HTMLTableRowElement}}
 */
function findingLines(card) {
	const all = lineRows.filter(line => `finding-${line.dataset.finding}` === card.id);
	const address = headlinePart(card, "address");
	return {all, costliest: all.find(line => line.dataset.address === address)};
}

/** @type {() => View} */
function viewRead() {
	const hash = location.hash.slice(1);
	const given = new URLSearchParams(hash.includes("=") ? hash : `at=${hash}`);
	const at = given.get("at") ?? "", open = (given.get("open") ?? "").split(",").filter(Boolean);
	if (at.startsWith("line-"))
		open.push(at.replace("line-", ""));
	return {search: given.get("search") ?? "", open: [...new Set(open)], at};
}

/** @type {(view: View) => string} */
function viewAddress({search, open, at}) {
	const others = open.filter(number => `line-${number}` !== at).join();
	if (!search && !others)
		return `#${at}`;
	const parts = Object.entries({search, open: others, at}).filter(([, value]) => value);
	return `#${new URLSearchParams(parts)}`.replaceAll("%2C", ",");
}

/** @type {(line: HTMLTableRowElement, words: string[]) => boolean} */
function lineMatches(line, words) {
	const names = [line.dataset.names, ...[...line.cells].map(cell => cell.textContent)];
	const text = names.join("\n").toLowerCase();
	return words.every(word => text.includes(word));
}

/** @type {(search: string) => void} Hides the lines that lack a word, and their findings. */
function searchApply(search) {
	const words = search.toLowerCase().split(/\s+/).filter(Boolean);
	for (const line of lineRows)
		line.hidden = !lineMatches(line, words);
	for (const card of findingCards) {
		const text = card.textContent?.toLowerCase() ?? "";
		card.toggleAttribute("hidden", !words.every(word => text.includes(word)) &&
			findingLines(card).all.every(line => line.hidden));
	}
	const total = Number(document.body.dataset.linesTotal), listed = lineRows.length;
	const status = /** @type {HTMLElement} */ (document.querySelector("nav output"));
	const matches = lineRows.filter(line => !line.hidden).length;
	status.textContent = words.length ? `${matches} of ${listed} lines` : "";
	for (const note of document.querySelectorAll(".unsearched"))
		note.remove();
	if (words.length && total > listed)
		linesTable?.parentElement?.before(element("p", "unsearched warning",
			`The search does not cover the ${(total - listed).toLocaleString("en")} lines that ` +
			"this page leaves out; c2cdb report --function and --comm do."));
}

/** @type {(line: HTMLTableRowElement, open: boolean) => void} */
function lineShow(line, open) {
	const detail = lineDetail(line);
	if (!detail)
		return;
	line.classList.toggle("open", open);
	line.querySelector("button")?.setAttribute("aria-expanded", String(open));
	detail.hidden = !open || line.hidden;
}

/** @type {(view: View, scrolls: boolean) => void} */
function viewShow(view, scrolls) {
	if (searchBox.value !== view.search)
		searchBox.value = view.search;
	searchApply(view.search);
	for (const line of lineRows)
		lineShow(line, view.open.includes(lineNumber(line)));
	const target = document.getElementById(view.at);
	for (const fold of document.querySelectorAll("details.more"))
		if (fold.contains(target) || (view.search && fold.contains(findingCards.at(-1) ?? null)))
			fold.setAttribute("open", "");
	tablesPrepare(document.body);
	if (!scrolls || !target)
		return;
	target.scrollIntoView();
	target.tabIndex = -1;
	target.focus({preventScroll: true});
}

/** @type {(change: Partial<View>, scrolls: boolean, replaces?: boolean) => void} */
function viewChange(change, scrolls, replaces = false) {
	history[replaces ? "replaceState" : "pushState"]("visited", "",
		viewAddress({...viewRead(), ...change}));
	viewShow(viewRead(), scrolls);
}

/**
 * A link to the element AT, or to the lines that match SEARCH. Following it keeps what is open.
 * @type {(target: {at: string, search?: string}, ...children: (Node|string)[]) => HTMLElement}
 */
function link(target, ...children) {
	const made = element("a", "", ...children);
	made.setAttribute("href", viewAddress({search: "", open: [], ...target}));
	made.addEventListener("click", event => {
		if (event.ctrlKey || event.metaKey || event.shiftKey)
			return;
		event.preventDefault();
		event.stopPropagation();
		made.closest("nav details")?.removeAttribute("open");
		const filteredOut = document.getElementById(target.at)?.hidden;
		viewChange({...filteredOut ? {search: ""} : {}, ...target}, true);
	});
	return made;
}

/** @type {(holder: Element, target: {at: string, search?: string}) => void} If there is one. */
function contentsLink(holder, target) {
	if (document.getElementById(target.at))
		holder.append(link(target, ...holder.childNodes));
}

/** @type {(table: HTMLTableElement) => void} Links lines and findings, and names to a search. */
function cellsLink(table) {
	for (const cell of columnCells(table, "finding"))
		contentsLink(cell, {at: `finding-${cell.textContent}`});
	if (table === linesTable)
		return;
	for (const cell of columnCells(table, "line_id"))
		contentsLink(cell, {at: `line-${cell.textContent}`});
	if (table.closest(".detail") || table.matches(".listing"))
		return;
	for (const cell of columnCells(table, "function", "short_field", "threads", "comm")) {
		// A run of slots is found by its array.
		const search = (cell.textContent ?? "").replace(/\[\d+\.\..*| \(\d+ slots.*/, "");
		if (lineRows.some(line => lineMatches(line, [search.toLowerCase()])))
			contentsLink(cell, {at: "lines", search});
	}
	const finding = table.closest("article")?.id ?? "";
	for (const cell of finding ? columnCells(table, "source") : []) {
		const place = [...document.querySelectorAll(`[id^="${finding}-code-"]`)].find(code =>
			sectionRead(code, "source").some(row => row.samples?.text &&
				`${headlinePart(code, "file_name")}:${row.line.text}` === cell.textContent));
		contentsLink(cell, {at: place?.id ?? ""});
	}
}

/** @type {(card: Element) => void} */
function findingLink(card) {
	const {all, costliest = all[0]} = findingLines(card);
	const links = [link({at: card.id}, "Link to this finding")];
	if (costliest) {
		links.push(link({at: costliest.id}, `Line ${lineNumber(costliest)}: accesses and call chains`));
		contentsLink(card.querySelector("header [data-key=title]") ?? element("span", ""),
			{at: costliest.id});
	}
	if (document.getElementById(`${card.id}-code-1`))
		links.push(link({at: `${card.id}-code-1`}, "Source and instructions"));
	card.append(element("p", "links", ...links.reverse()));
}

/** @type {(line: HTMLTableRowElement) => void} */
function lineMakeExpandable(line) {
	const button = element("button", "");
	button.ariaLabel = "details";
	line.cells[0].prepend(button);
	line.classList.add("opens");
	line.addEventListener("click", () => {
		if (line.contains(getSelection()?.anchorNode ?? null) && !getSelection()?.isCollapsed)
			return;
		const {open} = viewRead(), number = lineNumber(line);
		viewChange(open.includes(number)
			? {open: open.filter(other => other !== number), at: ""} : {at: line.id}, false);
	});
}

/** Gives an id to everything that a link can lead to. */
function targetsName() {
	for (const section of document.querySelectorAll("main > section"))
		section.id = section.getAttribute("data-key") ?? "";
	findingCards.forEach((card, index) => card.id = `finding-${index + 1}`);
	(linesTable ? tableRead(linesTable) : []).forEach((row, index) => {
		lineRows[index].id = `line-${row.line_id?.text}`;
		Object.assign(lineRows[index].dataset, {finding: row.finding?.text, address: row.address?.text});
	});
	const codes = [...document.querySelectorAll("#annotate > article")];
	for (const [number, own] of groupBy(codes, code => headlinePart(code, "of").replace(/\D/g, "")))
		own.forEach((code, index) => {
			code.id = `finding-${number}-code-${index + 1}`;
			contentsLink(code.querySelector("[data-key=of]") ?? code, {at: `finding-${number}`});
		});
}

function topBarFill() {
	const links = [...document.querySelectorAll("main > section:not(.absent, [hidden])")].flatMap(section => {
		const title = section.id === "findings" ? "Findings" : section.querySelector("h2")?.textContent;
		return title ? [link({at: section.id}, title)] : [];
	});
	document.querySelector("nav menu")?.append(...links.map(each => element("li", "", each)));
	const menu = /** @type {HTMLDetailsElement} */ (document.querySelector("nav details"));
	menu.hidden = links.length < 2;
	document.addEventListener("click", ({target}) =>
		menu.open &&= target instanceof Node && menu.contains(target));
	searchBox.hidden = !lineRows.length;
	// Typing is one step for Back, however many letters it has.
	searchBox.addEventListener("input", () => {
		viewChange({search: searchBox.value, at: ""}, false, Boolean(viewRead().search));
		(findingCards.find(card => !card.hasAttribute("hidden")) ?? linesTable?.closest("section"))
			?.scrollIntoView({block: "nearest"});
	});
}

function navigationStart() {
	findingCards.forEach(findingLink);
	lineRows.filter(lineDetail).forEach(lineMakeExpandable);
	topBarFill();
	// The browser puts back the scroll position of a view that the reader has been to.
	const follow = () => {
		viewShow(viewRead(), !history.state);
		history.replaceState("visited", "");
	};
	addEventListener("popstate", follow);
	follow();
}
