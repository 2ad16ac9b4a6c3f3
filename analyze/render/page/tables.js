// Reads, sorts and fits the page's tables. Text is only ever set as text, never as markup.
"use strict";

/** @typedef {{text: string, value: number}} Datum The value is NaN unless it is a number. */
/** @typedef {Record<string, Datum>} Row Cells by their column's key and by its role in a chart. */

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node|string)} children
 * @returns {HTMLElement}
 */
function element(tag, className, ...children) {
	const made = document.createElement(tag);
	if (className)
		made.className = className;
	made.append(...children);
	return made;
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 * @returns {Map<string, T[]>} in order of first appearance
 */
function groupBy(items, keyOf) {
	const groups = new Map();
	for (const item of items)
		groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
	return groups;
}

/** @type {(first: string, second: string) => number} */
const textCompare = new Intl.Collator("en", {numeric: true}).compare;

/** @type {(table: HTMLTableElement) => HTMLTableRowElement[]} */
const tableLines = table => [...table.tBodies[0].rows].filter(row => !row.matches(".detail"));

/** @type {(table: HTMLTableElement) => Row[]} */
function tableRead(table) {
	const headings = [...table.rows[0].cells];
	return tableLines(table).map(line => {
		/** @type {Row} */
		const row = {};
		headings.forEach(({dataset}, index) => {
			const cell = line.cells[index];
			const text = cell.matches(".null") ? "" : cell.textContent ?? "";
			const datum = {text, value: Number(cell.dataset.value)};
			row[dataset.key ?? ""] = datum;
			if (dataset.role)
				row["#" + dataset.role] = datum;
		});
		return row;
	});
}

/** @type {(root: Element|null|undefined, key: string) => Row[]} None if there is no such table. */
function sectionRead(root, key) {
	const table = root?.querySelector(`section[data-key=${key}] > .grid > table`);
	return table instanceof HTMLTableElement ? tableRead(table) : [];
}

/** @type {(table: HTMLTableElement, ...keys: string[]) => HTMLTableCellElement[]} But nulls. */
function columnCells(table, ...keys) {
	const headings = [...table.rows[0].cells].filter(({dataset}) => keys.includes(dataset.key ?? ""));
	return tableLines(table).flatMap(line => headings.map(({cellIndex}) => line.cells[cellIndex]))
		.filter(cell => !cell.matches(".null"));
}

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
 * Keeps every column in view, in a window or on paper: first in smaller type, then with each row
 * as labelled values that wrap.
 * @type {(table: HTMLTableElement) => void}
 */
function tableFit(table) {
	const box = /** @type {HTMLElement} */ (table.parentElement);
	table.classList.remove("tight", "stacked");
	for (const style of ["tight", "stacked"])
		if (box.scrollWidth > box.clientWidth)
			table.classList.add(style);
	if (!table.matches(".stacked"))
		return;
	const headings = [...table.rows[0].cells];
	for (const line of tableLines(table))
		headings.forEach(({textContent}, at) => line.cells[at].dataset.label = textContent ?? "");
}

/** @type {(root: Element) => void} Outer tables first, since they make the room for inner ones. */
function tablesFit(root) {
	for (const table of root.querySelectorAll(".grid > table"))
		if (table instanceof HTMLTableElement && table.offsetParent)
			tableFit(table);
}
