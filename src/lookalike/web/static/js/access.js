// What this address may do. The page only hides the rest; it is the server that refuses.

import { send } from "./api.js";
import { keepToken, keptToken, token } from "./token.js";

/** `change` is for the library; `reachFiles` is for folders, the file manager and the trash. */
export const may = { change: false, reachFiles: false };

async function roleOf(given) {
  const headers = { Authorization: `Bearer ${given}` };
  const answer = await send("access", { headers }).catch(() => null);
  return answer && (await answer.json()).role;
}

const isOwner = (role) => ["owner", "local_owner"].includes(role);

export async function learnAccess() {
  const role = await roleOf(token());
  Object.assign(may, { change: isOwner(role), reachFiles: role === "local_owner" });
  if (!role || token() === keptToken()) return;
  // An owner who tries the read-only address stays the owner in every other tab.
  if (isOwner(role) || !keptToken() || !isOwner(await roleOf(keptToken()))) keepToken();
}
