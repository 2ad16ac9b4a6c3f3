// Charts, drawn from the page's own tables. Text is only ever set as text, never as markup.
"use strict";

/** @typedef {{text: string, value: number}} Datum The value is NaN unless it is a number. */
/** @typedef {Record<string, Datum>} Row Cells by their column's key and by its role in a chart. */
/** @typedef {{start: number, end: number, text: string, kind: string}} Span Bytes of a line. */

const MOST_LANES = 24;
const MOST_MATRIX_LABELS = 32;
const MOST_SLOTS = 240;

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

/** @type {(table: HTMLTableElement, role: string) => string} */
const roleHeading = (table, role) =>
	table.rows[0].querySelector(`[data-role=${role}]`)?.textContent ?? "";

/** @type {(ranges: string) => number[]} "0-2,8" gives 0, 1, 2 and 8. */
function rangesExpand(ranges) {
	return [...ranges.matchAll(/(-?\d+)(?:-(\d+))?/g)].flatMap(([, first, last = first]) =>
		Array.from({length: +last - +first + 1}, (_, index) => +first + index));
}

/** @type {(row: Row, text: string, kind: string) => Span} */
function rowSpan(row, text, kind) {
	const start = row.offset.value;
	return {start: Math.max(start, 0), end: start + (row.size?.value || 1), text, kind};
}

/**
 * The line's members and any other fields that were touched, with none drawn over another.
 * @type {(accesses: Row[], members: Row[]) => Span[]}
 */
function fieldSpans(accesses, members) {
	/** @type {(rows: Row[]) => Span[]} */
	const named = rows => rows.filter(row => row.field?.text && row.offset)
		.map(row => rowSpan(row, row.field.text, "field"));
	/** @type {(first: Span, second: Span) => boolean} */
	const overlap = (first, second) => first.start < second.end && second.start < first.end;
	const touched = accesses.map(row => rowSpan(row, "", ""));
	/** @type {Span[]} */
	const spans = [];
	for (const span of [...named(members), ...named(accesses)]) {
		if (!touched.some(other => overlap(span, other)))
			span.kind += " untouched";
		if (span.end > 0 && !spans.some(other => overlap(span, other)))
			spans.push(span);
	}
	return spans;
}

/** @type {(root: Element|null|undefined, key: string) => Row[]} None if there is no such table. */
function sectionRead(root, key) {
	const table = root?.querySelector(`section[data-key=${key}] > .grid > table`);
	return table instanceof HTMLTableElement ? tableRead(table) : [];
}

/**
 * The members of the line that TABLE is about. A finding has them where its line is listed.
 * @type {(table: HTMLTableElement) => Row[]}
 */
function membersFind(table) {
	const finding = table.closest("article");
	const address = finding?.querySelector("header [data-address]")?.textContent;
	const number = finding?.querySelector("header i")?.textContent;
	const index = sectionRead(document.body, "lines")
		.findIndex(row => row.address?.text === address && row.finding?.text === number);
	const details = document.querySelectorAll("section[data-key=lines] .detail");
	return sectionRead(table.closest(".detail") ?? details[index], "layout");
}

/** @type {(tid: string, accesses: Row[]) => string} */
function threadLabel(tid, accesses) {
	const listed = sectionRead(document.body, "threads").find(row => row.tid?.text === tid);
	const name = listed?.comm.text ?? accesses.find(row => row.tids?.text === tid)?.threads?.text;
	return `${name && name !== tid ? name : "thread"} ${tid}`;
}

/**
 * A lane for each thread. Where there are many, threads that do the same share one.
 * @type {(accesses: Row[]) => [string, Span[]][]}
 */
function threadLanes(accesses) {
	const uses = accesses.flatMap(row => rangesExpand(row.tids?.text ?? "").map(tid => {
		const reads = ["load", ""].includes(row.op?.text ?? "");
		return {tid, span: reads ? rowSpan(row, "R", "read") : rowSpan(row, "W", "write")};
	})).sort((a, b) => a.tid - b.tid || textCompare(a.span.kind, b.span.kind));
	const threads = [...groupBy(uses, use => String(use.tid))].map(([tid, own]) => ({
		tid, spans: [...new Map(own.map(({span}) => [JSON.stringify(span), span])).values()],
	}));
	const alike = groupBy(threads, ({tid, spans}) => threads.length > 8 ? JSON.stringify(spans) : tid);
	return [...alike.values()].map(group => [
		group.length > 1 ? `${group.length} threads` : threadLabel(group[0].tid, accesses),
		group[0].spans,
	]);
}

/** @type {(name: string, bytes: number) => string} The last member, if the path has no room. */
function fieldLabel(name, bytes) {
	if (name.length <= Math.max(2.2 * bytes, 2))
		return name;
	return bytes < 2 ? "" : name.replace(/.*\.(?=\D)/, "");
}

/** @type {(table: HTMLTableElement) => HTMLElement|null} */
function bytesDraw(table) {
	const accesses = tableRead(table).filter(row => row.offset?.text);
	const lanes = threadLanes(accesses);
	if (!lanes.length)
		return null;
	const size = Number(document.body.dataset.lineSize) || 64;
	const grid = element("div", "bytes");
	grid.style.gridTemplateColumns = `max-content repeat(${size}, minmax(0, 1fr))`;
	grid.style.setProperty("--byte", `${100 / size}%`);
	let line = 0;
	/** @type {(label: string, spans: Span[]) => void} */
	const lineAdd = (label, spans) => {
		const heading = grid.appendChild(element("div", "label", label));
		heading.style.gridRow = String(++line);
		for (const {start, end, text, kind} of spans.filter(span => span.start < size)) {
			const stop = Math.min(end, size);
			const shown = fieldLabel(text, (stop - start) * 64 / size);
			const box = grid.appendChild(element("div", kind, shown));
			box.style.gridArea = `${line} / ${start + 2} / auto / ${stop + 2}`;
			if (text)
				box.title = `${text}: bytes ${start} to ${stop - 1}`;
		}
	};
	const step = size / 8;
	lineAdd("", Array.from({length: 8}, (_, index) => (
		{start: index * step, end: (index + 1) * step, text: String(index * step), kind: "tick"})));
	const fields = fieldSpans(accesses, membersFind(table));
	if (fields.length)
		lineAdd("field", fields);
	for (const [label, spans] of lanes.slice(0, MOST_LANES))
		lineAdd(label, [{start: 0, end: size, text: "", kind: "lane"}, ...spans]);
	const more = lanes.length > MOST_LANES ? `; ${lanes.length - MOST_LANES} rows are left out` : "";
	return element("figure", "", grid, element("figcaption", "", `The line's ${size} bytes${more}`,
		element("span", "read", "R"), "reads", element("span", "write", "W"), "writes"));
}

/**
 * @param {string} title
 * @param {(Row|undefined)[]} slots
 * @param {number} maximum the measure that fills the height
 * @param {HTMLElement} axis
 * @returns {HTMLElement}
 */
function plotDraw(title, slots, maximum, axis) {
	let peak = {text: "0", value: 0};
	const bars = slots.map(row => {
		const bar = element("div", "");
		const measure = row?.["#measure"];
		if (row && measure && measure.value > 0) {
			bar.style.height = `max(2px, ${100 * measure.value / maximum}%)`;
			bar.title = `${row["#x"].text}: ${measure.text}`;
			peak = measure.value > peak.value ? measure : peak;
		}
		return bar;
	});
	const heading = element("div", "plot-title", element("span", "", title),
		element("span", "faint", `peak ${peak.text}`));
	return element("div", "", heading, element("div", "plot", ...bars), axis);
}

/** @type {(rows: Row[]) => number} */
const measureMaximum = rows => Math.max(...rows.map(row => row["#measure"].value || 0));

/** @type {(rows: Row[]) => [string, Row[]][]} */
const seriesSplit = rows => [...groupBy(rows, row => row["#series"]?.text ?? "")];

/** @type {(table: HTMLTableElement, plots: HTMLElement) => HTMLElement} */
const plotsFigure = (table, plots) => element("figure", "", plots,
	element("figcaption", "", `${roleHeading(table, "measure")} by ${roleHeading(table, "x")}`));

/** @type {(table: HTMLTableElement) => HTMLElement} */
function barsDraw(table) {
	const rows = tableRead(table);
	const series = seriesSplit(rows);
	const labels = [...new Set(rows.map(row => row["#x"].text))];
	if (series.length > 1)
		labels.sort((a, b) => textCompare(a.replaceAll(",", ""), b.replaceAll(",", "")));
	const plots = series.map(([title, own]) => {
		const slots = labels.map(label => own.find(row => row["#x"].text === label));
		const axis = element("div", "axis each", ...labels.map(label => element("span", "", label)));
		return plotDraw(title, slots, measureMaximum(own), axis);
	});
	return plotsFigure(table, element("div", "plots", ...plots));
}

/** @type {(table: HTMLTableElement) => HTMLElement} */
function timelineDraw(table) {
	const rows = tableRead(table);
	const times = [...new Map(rows.map(row => [row["#x"].value, row["#x"]])).values()]
		.sort((a, b) => a.value - b.value);
	const first = times[0], last = times[times.length - 1], span = last.value - first.value;
	const gaps = times.slice(1).map((time, index) => time.value - times[index].value);
	const step = Math.max(Math.min(...gaps), span / MOST_SLOTS);
	const plots = seriesSplit(rows).map(([title, own]) => {
		/** @type {(Row|undefined)[]} */
		const slots = Array.from({length: Math.round(span / step) + 1});
		for (const row of own.sort((a, b) => a["#measure"].value - b["#measure"].value))
			slots[Math.round((row["#x"].value - first.value) / step)] = row;
		const axis = element("div", "axis", ...[first, last].map(x => element("span", "", x.text)));
		return plotDraw(title, slots, measureMaximum(rows), axis);
	});
	return plotsFigure(table, element("div", "plots wide", ...plots));
}

/**
 * The labels in one role that have the most of the measure, in their natural order.
 * @type {(rows: Row[], role: string) => string[]}
 */
function matrixLabels(rows, role) {
	/** @type {(own: Row[]) => number} */
	const total = own => own.reduce((sum, row) => sum + (row["#measure"].value || 0), 0);
	return [...groupBy(rows, row => row[role].text)].sort((a, b) => total(b[1]) - total(a[1]))
		.slice(0, MOST_MATRIX_LABELS).map(([label]) => label).sort(textCompare);
}

/** @type {(table: HTMLTableElement) => HTMLElement} */
function matrixDraw(table) {
	const rows = tableRead(table), maximum = measureMaximum(rows);
	const down = matrixLabels(rows, "#series"), across = matrixLabels(rows, "#x");
	const cells = new Map(rows.map(row => [`${row["#series"].text}\n${row["#x"].text}`, row]));
	const lines = down.map(from => element("tr", "", element("th", "", from), ...across.map(to => {
		const measure = cells.get(`${from}\n${to}`)?.["#measure"];
		const cell = element("td", measure?.value ? "" : "null", measure?.text ?? "0");
		cell.style.setProperty("--heat", String(Math.sqrt((measure?.value ?? 0) / maximum) || 0));
		cell.title = `${from} \u2192 ${to}`;
		return cell;
	})));
	const top = element("tr", "", ...["", ...across].map(label => element("th", "", label)));
	const cut = Math.max(down.length, across.length) === MOST_MATRIX_LABELS;
	return element("figure", "",
		element("table", across.join("").length > 90 ? "matrix crowded" : "matrix",
			element("thead", "", top), element("tbody", "", ...lines)),
		element("figcaption", "", `Rows: ${roleHeading(table, "series")}. ` +
			`Columns: ${roleHeading(table, "x")}. Cells: ${roleHeading(table, "measure")}.` +
			(cut ? ` The busiest ${MOST_MATRIX_LABELS}.` : "")));
}

/** @type {Record<string, (table: HTMLTableElement) => HTMLElement|null>} */
const CHARTS = {bytes: bytesDraw, bars: barsDraw, timeline: timelineDraw, matrix: matrixDraw};
