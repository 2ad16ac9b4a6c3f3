// Appended to a page under test: uses it as a reader would, and logs what it saw as JSON.

/** @type {(selector: string, root?: ParentNode) => HTMLElement[]} */
const visible = (selector, root = document) =>
	[...root.querySelectorAll(selector)].filter(each => each.checkVisibility());

/** @type {(selector: string, root?: ParentNode) => string[]} */
const texts = (selector, root = document) => visible(selector, root).map(each => each.textContent);

/** @type {(selector: string, start: string) => void} */
const click = (selector, start) =>
	visible(selector).find(each => each.textContent.startsWith(start)).click();

/** @type {() => Promise<Event>} */
const back = () => new Promise(resolve => {
	addEventListener("popstate", resolve, {once: true});
	history.back();
});

const LINES = "#lines > .grid > table > tbody > tr:not(.detail)";

/** @type {Record<string, () => object|Promise<object>>} */
const VISITS = {
	glance: () => ({
		top: texts("main > .prose"),
		findingFields: texts("#findings article:first-of-type .bytes .field"),
		lanes: texts("#findings article:first-of-type .bytes :is(.label, .read, .write)"),
		headlines: texts("article header"),
		charts: visible("main > section > figure").map(figure => figure.parentElement.dataset.key),
		colours: ["color", "backgroundColor"].map(key => getComputedStyle(document.body)[key]),
		opened: texts("tr.open > :last-child"),
		times: texts("#timeline .axis.time > *"),
		summary: texts("#summary dl > div"),
	}),

	sort() {
		/** @type {(key: string) => string[]} */
		const sortBy = key => {
			visible(`#lines th[data-key=${key}] button`)[0].click();
			return texts(`${LINES} > :last-child`);
		};
		const sorted = [sortBy("cost_percent"), sortBy("what"), sortBy("what"), sortBy("address")];
		visible(LINES).at(-1).click();
		return {sorted, fields: texts(".detail .bytes .field"), sections: texts(".detail h3")};
	},

	search() {
		const box = visible("nav input")[0];
		return Object.fromEntries(["QUEUE3.TAIL", "consume", "worker-3", "absent"].map(words => {
			box.value = words;
			box.dispatchEvent(new Event("input"));
			return [words.replace(/\W/g, ""), {
				lines: texts(`${LINES} > :last-child`).join(),
				findings: visible("#findings article").length,
				status: texts("nav output")[0],
			}];
		}));
	},

	async links() {
		const where = () => ({
			address: location.hash,
			open: visible("tr.open").length,
			clearOfBar: document.activeElement.getBoundingClientRect().top >=
				visible("nav")[0].getBoundingClientRect().bottom,
			focus: document.activeElement.textContent,
		});
		click("#findings .links a", "Line");
		const line = where();
		click("#findings td a", "deep_calls.c");
		const source = where();
		await back();
		const once = where();
		await back();
		return {line, source, once, twice: where()};
	},

	line() {
		visible(LINES)[0].click();
		const folded = texts(".chain summary");
		visible(".chain summary")[0]?.click();
		visible("nav summary")[0].click();
		return {
			folded,
			callers: texts(".chain li"),
			chains: texts(".detail [data-key=callchains]")[0],
			legends: texts("#lines .legend").join(),
			headings: texts("#lines th"),
			verdicts: texts(`${LINES} > .bad`),
			menu: texts("nav menu a"),
		};
	},

	fit() {
		visible(LINES)[0].click();
		return {
			width: innerWidth,
			fields: texts("#findings .bytes .field"),
			cut: visible("nav, .grid, figure, td, .bytes .field, .bytes .label")
				.filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.textContent),
		};
	},

	matrix: () => ({
		key: texts("#node_matrix .key > *"),
		local: texts("#node_matrix td.harmless").length,
		hottest: Math.max(...visible("#node_matrix td.heat")
			.map(cell => Number(cell.style.getPropertyValue("--heat")))),
	}),
};

/** @type {(visit: string) => Promise<void>} */
async function probe(visit) {
	console.log("seen " + encodeURIComponent(JSON.stringify({
		...await VISITS[visit](),
		overflows: document.documentElement.scrollWidth > innerWidth,
		requests: performance.getEntriesByType("resource").length,
		scripts: document.scripts.length,
		injected: document.querySelectorAll("main b:not(.prose > b, .legend > b), img").length,
	})));
}
