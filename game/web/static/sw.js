// The service worker. It keeps one whole build, so that the game starts offline and never mixes two.
// The build replaces the two names that begin with a dollar.

const BUILD = "$build";
const FILES = $files; // Each path, with the hash to check it against if it has one.

const FAMILY = `strata-relay ${registration.scope} `;
const CACHE = FAMILY + BUILD;
const IS_LOCAL = /^(localhost|.*\.localhost|127(\.\d+){3}|\[::1\])$/.test(location.hostname);
const LOCAL_ANSWER_MS = 3000;

async function download(path, integrity, cache) {
  const response = await fetch(path, { integrity, cache });
  // Some hosts answer with their home page, and no error, for a file that they do not have.
  const isPage = response.headers.get("Content-Type")?.startsWith("text/html");
  const isStandIn = isPage && /\.(js|css|json)$/.test(path);
  if (!response.ok || isStandIn) throw new Error(`The host does not have ${path}.`);
  return response;
}

async function obtain(path, integrity) {
  // A file under assets/ is named after its content, so any copy that we already have is right.
  const isImmutable = path.startsWith("assets/");
  const response =
    (isImmutable && (await caches.match(path))) ||
    (await download(path, integrity, isImmutable ? "force-cache" : "no-cache").catch(
      () => download(path, integrity, "reload"), // The browser may have cached a bad answer.
    ));
  const content = await response.blob();
  if (path === "index.html" && !(await content.text()).includes(BUILD)) {
    throw new Error("The host still has the page of another build.");
  }
  // The host's headers stay, since they hold its security policy, but for those about the transfer.
  const headers = new Headers(response.headers);
  for (const name of ["Content-Encoding", "Content-Length", "Vary"]) headers.delete(name);
  // A new response forgets any redirect, which a browser would refuse to show as a page.
  return new Response(content, { headers });
}

async function install() {
  // If any file is missing, the browser keeps the build that it has, and tries again on a later visit.
  const files = await Promise.all(
    Object.entries(FILES).map(async ([path, integrity]) => [path, await obtain(path, integrity)]),
  );
  const cache = await caches.open(CACHE);
  await Promise.all(files.map(([path, response]) => cache.put(path, response)));
  await skipWaiting();
}

const ownCaches = async () => (await caches.keys()).filter((name) => name.startsWith(FAMILY));

async function activate() {
  // The build before this one stays, because an open tab may still be loading it.
  const older = (await ownCaches()).filter((name) => name !== CACHE);
  await Promise.all(older.slice(0, -1).map((name) => caches.delete(name)));
  await clients.claim();
}

// Whether something else now answers at the game's address. A public host that only gives errors may be
// down or half way through an upload, and the player must still be able to play and to export their save.
async function hasBeenReplaced() {
  const get = (path) => fetch(path, { cache: "no-cache" });
  const holds = async (response, words) => response.ok && (await response.text()).includes(words);
  try {
    if (await holds(await get("sw.js"), "const FAMILY = `strata-relay")) return false;
    const page = await get("index.html").then((named) => (named.ok ? named : get("./")));
    const isAnswer = page.ok || (IS_LOCAL && page.status < 500);
    return isAnswer && !(await holds(page, "<title>Strata Relay</title>"));
  } catch {
    return false; // There is no connection.
  }
}

async function giveWayIfReplaced() {
  if (!(await hasBeenReplaced())) return;
  await registration.unregister();
  await Promise.all((await ownCaches()).map((name) => caches.delete(name)));
}

async function answer(request, path) {
  const options = path.startsWith("assets/") ? {} : { cacheName: CACHE };
  return (await caches.match(path, options)) ?? fetch(request);
}

// Programs take turns at a port of this computer, and answer at once, so there the check comes first.
// Elsewhere it does not hold up the game, and takes effect on the next visit.
async function answerVisit(event, path) {
  const check = giveWayIfReplaced();
  event.waitUntil(check);
  if (IS_LOCAL) await Promise.race([check, new Promise((resume) => setTimeout(resume, LOCAL_ANSWER_MS))]);
  return answer(event.request, path);
}

addEventListener("install", (event) => event.waitUntil(install()));
addEventListener("activate", (event) => event.waitUntil(activate()));
addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET" || !request.url.startsWith(registration.scope)) return;
  const path = request.url.slice(registration.scope.length).replace(/[?#].*/, "") || "index.html";
  if (!Object.hasOwn(FILES, path) && !path.startsWith("assets/")) return;
  event.respondWith(request.mode === "navigate" ? answerVisit(event, path) : answer(request, path));
});
