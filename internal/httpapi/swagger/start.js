const spec = await (await fetch("/swagger/doc.json")).json();

// swag can't give a body its own example, so each operation carries one as x-body.
// Swagger UI takes a body's example only from its schema.
for (const operation of Object.values(spec.paths).flatMap(Object.values)) {
  const body = operation.parameters?.find((parameter) => parameter.in === "body");
  if (!body) continue;
  const definition = spec.definitions[body.schema.$ref.split("/").pop()];
  body.schema = { ...definition, example: operation["x-body"] ?? {} };
}

const ui = SwaggerUIBundle({
  spec,
  dom_id: "#api",
  deepLinking: true,
  tryItOutEnabled: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
  requestInterceptor(request) {
    const key = request.headers.Authorization?.trim();
    if (key && !/^bearer /i.test(key)) request.headers.Authorization = `Bearer ${key}`;
    return request;
  },
});

// The walk-through's links would otherwise open a new tab each.
document.addEventListener("click", (event) => {
  const [, tag, id] = event.target.closest(".info a")?.getAttribute("href").match(/#\/(\w+)\/(\w+)$/) ?? [];
  if (!id) return;
  event.preventDefault();
  ui.layoutActions.show(["operations", tag, id], true);
  document.getElementById(`operations-${tag}-${id}`)?.scrollIntoView();
});
