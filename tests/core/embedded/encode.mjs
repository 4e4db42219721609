// Writes encoded.jsonl: values as the frameworks' own encoders write them, beside what they should decode to.
// Copy this file to an empty folder, and run there:
//
//   npm install --legacy-peer-deps devalue@6.0.4 @nuxt/devalue@2.0.2 react@19.3.1 react-dom@19.3.1 \
//     react-server-dom-webpack@19.3.1 turbo2@npm:turbo-stream@2.4.1 turbo3@npm:turbo-stream@3.2.1
//   NODE_ENV=production node --conditions react-server encode.mjs [RANDOM_VALUES] > encoded.jsonl
import nuxt2 from "@nuxt/devalue";
import { stringify, uneval } from "devalue";
import { createElement } from "react";
import { renderToReadableStream } from "react-server-dom-webpack/server.edge";
import * as turbo2 from "turbo2";
import * as turbo3 from "turbo3";

class Reactive {
  constructor(value) {
    this.value = value;
  }
}

async function text(stream) {
  let whole = "";
  const decoder = new TextDecoder();
  for await (const chunk of stream) whole += typeof chunk === "string" ? chunk : decoder.decode(chunk, { stream: true });
  return whole;
}

const Page = (props) => createElement("main", null, createElement("shop-view", props));
const ENCODERS = {
  devalue: (value) => stringify(new Reactive(value), { Reactive: (each) => each instanceof Reactive && each.value }),
  uneval: (value) => uneval(value),
  nuxt2: (value) => nuxt2(value),
  turbo2: (value) => text(turbo2.encode(value)),
  turbo3: (value) => text(turbo3.encode(value)),
  flight: (value) => text(renderToReadableStream(createElement(Page, value), {})),
};
const STREAMING = ["turbo2", "turbo3", "flight"];

async function plain(value) {
  value = await value;
  if (value === undefined || (typeof value === "number" && !Number.isFinite(value))) return null;
  if (value === null || typeof value !== "object") return value;
  if (value instanceof Set || Array.isArray(value)) return Promise.all(Array.from(value, plain));
  const pairs = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(await Promise.all(pairs.map(async ([key, each]) => [key, await plain(each)])));
}

let seed = 7;
const below = (count) => (seed = (seed * 48271) % 2147483647) % count;
const pick = (choices) => choices[below(choices.length)];
const TEXTS = ["", "$19.99", "$$", "$L1", "@1", "a:b", 'say "hi"', "it's", "</script>", "\\", "a\nb", "琺瑯", "🍳", "[1]", "007"];
const SCALARS = [...TEXTS, 0, 1, -1, -7, 19.99, 0.5, -0.25, 1e21, 1.5e-7, 1200000, true, false, null, undefined, NaN];
const KEYS = ["a", "b", "_1", "7", "two words", "é", "class", "$x", 'q"', "null"];

function random(depth, made) {
  const kind = depth ? below(9) : 0;
  if (kind < 2) return pick(SCALARS);
  if (kind === 2 && made.length) return pick(made);
  const items = Array.from({ length: below(4) }, () => random(depth - 1, made));
  const pairs = items.map((item) => [pick(KEYS), item]);
  made.push(kind < 5 ? items : kind < 7 ? Object.fromEntries(pairs) : kind < 8 ? new Map(pairs) : new Set(items));
  return made.at(-1);
}

function product() {
  const money = { amount: "19.99", currencyCode: "EUR" };
  const variants = [
    { sku: "PAN-S", price: money, availableForSale: true, selectedOptions: [{ name: "Size", value: "S" }] },
    { sku: "PAN-L", price: { ...money, amount: "24.99" }, availableForSale: false, selectedOptions: [{ name: "Size", value: "L" }] },
  ];
  // Flight gives a text of 1,024 characters or more a row of its own, measured in bytes.
  const description = "Crème\n琺瑯 ".repeat(120);
  return { title: "Marlow Enamel Milk Pan", handle: "milk-pan", description, variants, selectedVariant: variants[0] };
}

const shared = { id: 1 };
const CASES = [
  ["product", { product: product(), related: [{ title: "Lid", handle: "lid", price: 5 }] }],
  ["collections", { value: { set: new Set(["a", shared]), map: new Map([["k", shared]]), holes: [1, , 3] } }],
  ["scalars", { value: { all: SCALARS, infinite: -Infinity } }],
  ["null prototype", { value: Object.assign(Object.create(null), { a: shared, b: shared }) }, ["devalue", "uneval", "nuxt2", "turbo2", "turbo3"]],
  ["after a date", { value: { when: new Date(0), big: 10n ** 20n, link: new URL("https://shop.example/"), kept: [shared, shared] } }, null, "kept"],
  ["promises", { value: { first: shared, later: Promise.resolve({ again: shared, last: Promise.resolve([19.99]) }) } }, STREAMING],
  ...Array.from({ length: Number(process.argv[2] ?? 12) }, (_, n) => [`random ${n}`, { value: { it: random(4, []) } }]),
];

for (const [name, value, formats, only] of CASES) {
  const encoded = {};
  for (const format of formats ?? Object.keys(ENCODERS)) encoded[format] = await ENCODERS[format](value);
  const expected = await plain(only ? { [only]: value.value[only] } : (value.value ?? value));
  console.log(JSON.stringify({ name, expected, encoded }));
}
