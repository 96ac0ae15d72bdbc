// The objects that an import gives.

/** For each exported name, a function that reads its present value. */
export type Getters = Record<string | symbol, () => unknown>;

const MARKS: Readonly<Record<string | symbol, unknown>> = { __esModule: true, [Symbol.toStringTag]: "Module" };

const namespaces = new WeakSet<object>();

/** Whether it is one of these proxies. Reading it runs no code of the user's, except a getter that CommonJS exports. */
export const isNamespace = (object: object): boolean => namespaces.has(object);

function namespace<T extends object>(target: T, handler: ProxyHandler<T>): object {
  const proxy = new Proxy(target, handler);
  namespaces.add(proxy);
  return proxy;
}

const live: ProxyHandler<Getters> = {
  get: (getters, name) => (Object.hasOwn(getters, name) ? getters[name]?.() : MARKS[name]),
  getOwnPropertyDescriptor: (getters, name) =>
    Object.hasOwn(getters, name) ? { get: getters[name], enumerable: true, configurable: true } : undefined,
  set: () => false,
};

/** The namespace of an ES module. Each life makes one for every file, and a proxy is far cheaper to make than accessors. */
export const moduleNamespace = (getters: Getters): object => namespace(getters, live);

/**
 * The namespace of a CommonJS module, whose `module.exports` is `value`. It has the computed names too, which Node
 * would miss. As in TypeScript, an importer that is no ES module gets the `default` of a module compiled from one.
 */
export function commonJsNamespace(value: unknown, forEsModule: boolean): object {
  const exports = typeof value === "string" ? {} : Object(value);
  const names = Object.fromEntries([...Object.keys(exports), "default"].map((name) => [name, undefined]));
  return namespace(names, {
    get(_, name) {
      if (name !== "default") return name === "then" ? undefined : exports[name];
      return !forEsModule && exports.__esModule === true && "default" in exports ? exports.default : value;
    },
  });
}
