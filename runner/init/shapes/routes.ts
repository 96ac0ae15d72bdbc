// Finds the routes of a server, and what each may be for: a message, a stop, the start of a conversation, or MCP.
import type { Observation } from "../../trial/observation.ts";
import { type Draft, follower, type Shape, type Tried } from "../draft.ts";
import { ID, idFieldIn } from "../samples.ts";
import { type Fields, member, quoted } from "../values.ts";
import { type Host, REQUEST, requestTo, route } from "./http.ts";
import { needsLogin } from "./login.ts";
import { maySpeakMcp, mcpOver } from "./mcp.ts";
import { matchesIn } from "./source.ts";

const MAX_PATHS = 150;
const NO_ROUTE = "/no-such-route";
const CHATS = /chat|agent|message|ask|run|prompt|complet|generat|quer|stream|invoke/i;
const STOPS = /stop|abort|cancel|interrupt/i;
const EMPTY: Fields = { headers: REQUEST.headers, body: '"{}"' };

/** For a function that serves one route. */
export function handlerOf(tried: Tried, host: Host): Draft[] {
  const plain = follower(tried.draft, route(host, "", 6), { ...REQUEST, context: [{}] });
  return maySpeakMcp(tried) ? [follower(tried.draft, mcpAt(host, "/mcp"), { context: [{}] }), plain] : [plain];
}

/** A route that answers an empty request with an ID may be the one that opens a conversation. */
function openingsAt(host: Host, path: string, { status, body }: Observation["answers"][string]): string[] {
  const field = idFieldIn(body);
  if (status >= 300 || field === undefined) return [];
  return [`(await (await ${requestTo(host, path, EMPTY)}).json())${field.map(member).join("")}`];
}

function mcpAt(host: Host, path: string): Shape {
  const init = { headers: "headers", body: "body" };
  return mcpOver({
    label: path,
    setUp: host.setUp,
    port: host.port,
    request: (write) => requestTo(host, path, init, write),
  });
}

/** The texts in the source that look like a path, alone and under each that a router may be mounted at. */
function likelyPaths(tried: Tried): string[] {
  const mounts = matchesIn(
    tried,
    /(?:\.use\(|\.route\(|basePath\(|[pP]refix[:(] ?|@Controller\()\s*["'`]([\w/-]+)["'`]/g,
  );
  const ends = matchesIn(tried, /(?:["'`](?=\/)|@Post\(["'`])([\w/:{}.-]+)["'`]/g);
  const posted = matchesIn(tried, /\.(?:post|all)\(\s*["'`]([\w/:{}.-]+)["'`]/g);
  const under = ["", ...mounts].flatMap((outer) => ["", ...mounts].map((inner) => `${outer}/${inner}`));
  const paths = [
    ...posted,
    "",
    ...ends,
    ...under.flatMap((mount) => [...posted, "", ...ends].map((end) => `${mount}/${end}`)),
  ];
  const tidy = (path: string): string =>
    `/${path}`
      .replace(/:\w+|\{\w+\}/g, ID)
      .replace(/\/+/g, "/")
      .replace(/(?<=.)\/$/, "");
  return [...new Set(paths.map(tidy))].slice(0, MAX_PATHS);
}

/** Sends a request to each path that may be a route. Those that are answered unlike a path that is none become candidates. */
export function probeOf(host: Host, paths: readonly string[] = []): Shape {
  return {
    label: `the routes of ${host.label || "the server"}${paths.length > 0 ? "" : " (start)"}`,
    weight: 8,
    role: "probe",
    statements(write, draft) {
      const probe = (path: string): string =>
        `$.probe(${quoted(path)}, (async () => ${requestTo(host, path, EMPTY, write)})()); await world.idle();`;
      return { setUp: host.setUp(write, draft), send: [NO_ROUTE, ...paths].map(probe) };
    },
    followers(tried) {
      const { answers } = tried.seen;
      const none = answers[NO_ROUTE];
      if (none === undefined) return [];
      if (paths.length === 0) return [follower(tried.draft, probeOf(host, likelyPaths(tried)))];
      const isLikeNone = (path: string): boolean =>
        answers[path]?.status === none.status && answers[path].body === none.body.replaceAll(path, "");
      // Behind a login, all paths look alike.
      const routes = paths.filter((path) => needsLogin(none.status) || !isLikeNone(path));
      const stops = routes.filter((path) => STOPS.test(path));
      const openings = routes.flatMap((path) => (answers[path] ? openingsAt(host, path, answers[path]) : []));
      const weightOf = (path: string): number => (CHATS.test(path) || path === "/" ? 6 : 2) / (path in answers ? 1 : 3);
      const triesMcp = maySpeakMcp(tried);
      const candidatesAt = (path: string): Draft[] => [
        ...(triesMcp ? [follower(tried.draft, mcpAt(host, path))] : []),
        follower(tried.draft, route(host, path, weightOf(path), { stops, openings }), REQUEST),
      ];
      return routes.filter((path) => !stops.includes(path)).flatMap(candidatesAt);
    },
  };
}
