// The compiler fails on each of these lines unless the generated types refuse what follows it.

import type { operations } from "./allot.js";

type Assign = operations["assign"];

// @ts-expect-error: assignee_id is required.
export const toNobody: Assign["requestBody"]["content"]["application/json"] = { if_room: true };
// @ts-expect-error: so is the body that holds it.
export const noBody: Assign["requestBody"] = undefined;
// @ts-expect-error: there is no such code.
export const code: Assign["responses"][409]["content"]["application/problem+json"]["code"] = "busy";
// @ts-expect-error: the header is a boolean.
export const replayed: Assign["responses"][200]["headers"]["Idempotent-Replayed"] = "perhaps";
