// Execute shows a response only once it has ended, so a stream is cut at the first of these.
const STREAM_MS = 2000;
const STREAM_CHARACTERS = 32_000;

const spec = await (await fetch("/swagger/openapi.json")).json();

// The page encodes X-Actor by itself, so it needs no second field.
for (const operation of Object.values(spec.paths).flatMap(Object.values)) {
  operation.parameters &&= operation.parameters.filter(({ name }) => name !== "X-Actor-Encoded");
}

// The examples work in this order.
const order = spec.tags.flatMap((tag) => tag["x-operations"]);
const place = (row) => order.indexOf(row.getIn(["operation", "operationId"]));

const beyondASCII = /[^\0-\x7f]/;
const percentEncode = (text) =>
  encodeURIComponent(text).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

/** Sends a request whose headers are text, where fetch takes them for bytes. */
async function send(url, request) {
  const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));
  const headers = Object.entries(request.headers).map(([name, value]) => [name, asBytes(value)]);
  const response = await fetch(url, { ...request, headers });
  return response.headers.get("Content-Type") === "text/event-stream" ? startOf(response) : response;
}

/** Hangs up on a stream, and returns the whole events that it had sent. */
async function startOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const timer = setTimeout(() => reader.cancel(), STREAM_MS);
  let text = "";
  while (text.length < STREAM_CHARACTERS) {
    const { done, value } = await reader.read();
    if (done) break;
    text += value;
  }
  clearTimeout(timer);
  await reader.cancel();
  const events = text.slice(0, text.lastIndexOf("\n\n") + 2);
  return new Response(`${events}: This page stopped listening here. The stream goes on: follow it with curl -N.\n`, response);
}

const ui = SwaggerUIBundle({
  spec,
  dom_id: "#api",
  deepLinking: true,
  tryItOutEnabled: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
  operationsSorter: (a, b) => place(a) - place(b),
  requestInterceptor(request) {
    const { headers } = request;
    // A key that was pasted with its "Bearer" works too.
    if (headers.Authorization) headers.Authorization = headers.Authorization.replace(/^Bearer\s+(bearer\s+)?/i, "Bearer ");
    if (beyondASCII.test(headers["X-Actor"])) {
      headers["X-Actor-Encoded"] = `UTF-8''${percentEncode(headers["X-Actor"])}`;
      delete headers["X-Actor"];
    }
    request.userFetch = send;
    return request;
  },
});

// Links to routes would otherwise open a new tab each.
document.addEventListener(
  "click",
  (event) => {
    const link = event.target.closest(".renderedMarkdown a");
    const [, tag, id] = link?.getAttribute("href").match(/#\/(\w+)\/(\w+)$/) ?? [];
    if (!id) return;
    event.preventDefault();
    // A link in a tag's heading would also fold the tag.
    event.stopPropagation();
    ui.layoutActions.show(["operations-tag", tag], true);
    ui.layoutActions.show(["operations", tag, id], true);
    requestAnimationFrame(() => document.getElementById(`operations-${tag}-${id}`)?.scrollIntoView());
  },
  { capture: true },
);
