// Bars, timelines and matrices, drawn from the page's own tables.

const MOST_MATRIX_LABELS = 32;
const MOST_TICKS = 8;

/** @type {(table: HTMLTableElement, role: string) => string} */
const roleHeading = (table, role) =>
	table.rows[0].querySelector(`[data-role=${role}]`)?.textContent ?? "";

/** @type {(row: Row) => string} A label, or an interval of time. */
const rowPlace = row => row["#end"] ? `${row["#x"].text} to ${row["#end"].text} s` : row["#x"].text;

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
		if (row?.["#end"])
			bar.style.flexGrow = String(1e6 * (row["#end"].value - row["#x"].value));
		if (row && measure && measure.value > 0) {
			bar.style.height = `max(2px, ${100 * measure.value / maximum}%)`;
			bar.title = `${rowPlace(row)}: ${measure.text}`;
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

/**
 * Round times from 0, and then the END itself.
 * @type {(end: number) => HTMLElement}
 */
function timeAxisDraw(end) {
	const scale = 10 ** Math.floor(Math.log10(end / MOST_TICKS));
	const step = scale * ([1, 2, 5].find(factor => end / (factor * scale) <= MOST_TICKS) ?? 10);
	// The last round time gives way if its label could run into the end's.
	const times = Array.from({length: Math.ceil(end / step - 0.7)}, (_, index) => index * step);
	return element("div", "axis time", ...[...times, end].map(time => {
		const tick = element("span", "", `${Number(time.toPrecision(4))} s`);
		tick.style.left = `${100 * time / end}%`;
		return tick;
	}));
}

/** @type {(table: HTMLTableElement) => HTMLElement} Each series has all intervals, from 0 on. */
function timelineDraw(table) {
	const rows = tableRead(table), end = Math.max(...rows.map(row => row["#end"].value));
	const plots = seriesSplit(rows).map(([title, own]) =>
		plotDraw(title, own, measureMaximum(rows), timeAxisDraw(end)));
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

/** @type {(tag: string, share: number, text: string) => HTMLElement} SHARE is of the maximum. */
function heatCell(tag, share, text) {
	const cell = element(tag, share ? "heat" : "heat null", text);
	cell.style.setProperty("--heat", String(Math.sqrt(share)));
	return cell;
}

/** @type {(table: HTMLTableElement, maximum: number) => HTMLElement} */
function matrixKey(table, maximum) {
	const values = new Set([0, 1 / 16, 1 / 4, 1].map(share => Math.round(share * maximum)));
	const {diagonal} = table.dataset;
	return element("p", "key faint", `${roleHeading(table, "measure")}:`,
		...[...values].map(value => heatCell("span", value / maximum, value.toLocaleString("en"))),
		...diagonal ? [element("span", "harmless", diagonal)] : []);
}

/** @type {(table: HTMLTableElement) => HTMLElement} */
function matrixDraw(table) {
	/** @type {(row: Row) => boolean} */
	const isColoured = row => !table.dataset.diagonal || row["#series"].text !== row["#x"].text;
	const rows = tableRead(table), maximum = Math.max(measureMaximum(rows.filter(isColoured)), 1);
	const down = matrixLabels(rows, "#series"), across = matrixLabels(rows, "#x");
	const cells = new Map(rows.map(row => [`${row["#series"].text}\n${row["#x"].text}`, row]));
	const lines = down.map(from => element("tr", "", element("th", "", from), ...across.map(to => {
		const {text, value} = cells.get(`${from}\n${to}`)?.["#measure"] ?? {text: "0", value: 0};
		const cell = table.dataset.diagonal && from === to
			? element("td", "harmless", text) : heatCell("td", value / maximum, text);
		cell.title = `${from} \u2192 ${to}`;
		return cell;
	})));
	const top = element("tr", "", ...["", ...across].map(label => element("th", "", label)));
	const cut = Math.max(down.length, across.length) === MOST_MATRIX_LABELS;
	const matrix = element("table", across.join("").length > 60 ? "matrix crowded" : "matrix",
		element("thead", "", top), element("tbody", "", ...lines));
	matrix.style.setProperty("--columns", String(across.length));
	return element("figure", "", matrix, matrixKey(table, maximum),
		element("figcaption", "", `Rows: ${roleHeading(table, "series")}. ` +
			`Columns: ${roleHeading(table, "x")}.` +
			(cut ? ` The busiest ${MOST_MATRIX_LABELS}.` : "")));
}
