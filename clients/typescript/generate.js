// Writes schema.ts, with the types of the routes that index.ts calls: `npm run generate -- URL_OF_THE_SCHEMA`.
import { readFileSync, writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";

const url = process.argv[2];
if (!url) throw new Error("give the schema's URL, such as http://127.0.0.1:8000/api/v1/schema");
const response = await fetch(url);
if (!response.ok) throw new Error(`${url} answered ${response.status}`);
const document = await response.json();

const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const json = (part) => part?.content?.["application/json"].schema;

function describe(route) {
  const [method, path] = route.split(" ");
  const { parameters = [], requestBody, responses } = document.paths[path][method.toLowerCase()];
  const query = parameters.filter((each) => each.in === "query");
  const parts = {
    query: query.length && object(
      // The client turns an object into the JSON text that a query string needs.
      Object.fromEntries(query.map(({ name, schema }) => [name, name === "filter" ? { type: "object", additionalProperties: true } : schema])),
      query.filter((each) => each.required).map((each) => each.name),
    ),
    body: json(requestBody),
    reply: json(Object.entries(responses).find(([status]) => status.startsWith("2"))[1]) ?? { type: "null" },
  };
  return object(Object.fromEntries(Object.entries(parts).filter(([, schema]) => schema)));
}

const schemas = {};

/** Copies a schema and the components that it leads to, without the titles and defaults that would become comments. */
function keep(name, schema = document.components.schemas[name]) {
  if (name in schemas) return;
  schemas[name] = null;
  schemas[name] = JSON.parse(JSON.stringify(schema), function (key, value) {
    if (key === "$ref") keep(value.split("/").pop());
    const isNoise = ["title", "format"].includes(key) ? typeof value === "string" : key === "default";
    return isNoise ? undefined : value;
  });
}

const source = readFileSync(new URL("index.ts", import.meta.url), "utf8");
const routes = [...new Set(source.match(/(?<=")(GET|POST|PUT|PATCH|DELETE) \/[^"]+/g))].sort();
keep("Routes", object(Object.fromEntries(routes.map((route) => [route, describe(route)]))));
keep("Problem");

const types = await openapiTS({ openapi: document.openapi, info: document.info, components: { schemas } });
writeFileSync(new URL("schema.ts", import.meta.url), `// Written by generate.js. Do not edit.\n${astToString(types)}`);
