// From a JSON Schema to values. Keywords that are not followed here, such as `not`, only narrow a schema, and the
// caller leaves out the values that break them.
import { type Fields, fieldsOf, isRecord } from "../records.ts";
import { type Domain, listed, lists, product, union } from "./domain.ts";
import { numbers, strings } from "./scalars.ts";

/** Parts of a schema beyond this many get no values. References can make a short schema very large. */
const MAX_PARTS = 5000;
/** A schema that demands a longer string or list gets no values. */
const MAX_LENGTH = 1000;
/** With one of these keywords, an object is meant to have more properties than it declares. */
const OPENERS = ["additionalProperties", "patternProperties", "unevaluatedProperties", "if", "dependentSchemas"];
const NOTHING = listed([], false);

const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** One schema with the demands of both. Where they differ on a bound, `b` wins. */
function merged(a: Fields, b: Fields): Fields {
  const both = { ...a, ...b };
  if (a.required && b.required) both.required = [...itemsOf(a.required), ...itemsOf(b.required)];
  if (a.properties && b.properties) {
    const [first, second] = [fieldsOf(a.properties), fieldsOf(b.properties)];
    const shared = Object.keys(first).filter((name) => Object.hasOwn(second, name));
    const joined = shared.map((name) => [name, { allOf: [first[name], second[name]] }]);
    both.properties = { ...first, ...second, ...Object.fromEntries(joined) };
  }
  return both;
}

class Reader {
  readonly #root: unknown;
  #parts = 0;

  constructor(root: unknown) {
    this.#root = root;
  }

  /** `within` has the references that led here. A schema that contains itself is followed twice. */
  read(given: unknown, within: readonly string[]): Domain {
    if (given === false) return listed([]);
    const { $ref, allOf, ...schema } = fieldsOf(given);
    if (++this.#parts > MAX_PARTS || Number(schema.minItems ?? schema.minLength) > MAX_LENGTH) return NOTHING;
    if (typeof $ref === "string") {
      const target = this.#resolve($ref);
      if (target === undefined || within.filter((other) => other === $ref).length > 1) return NOTHING;
      return this.read({ ...schema, allOf: [target, ...itemsOf(allOf)] }, [...within, $ref]);
    }
    if (itemsOf(allOf).length > 0) {
      const [first, ...rest] = itemsOf(allOf).map(fieldsOf);
      return this.read({ ...merged(schema, first ?? {}), allOf: [...itemsOf(first?.allOf), ...rest] }, within);
    }
    const keyword = ["anyOf", "oneOf"].find((name) => Array.isArray(schema[name]));
    if (keyword) {
      const branch = (one: unknown): Domain => this.read({ ...schema, [keyword]: undefined, allOf: [one] }, within);
      return union(itemsOf(schema[keyword]).map(branch));
    }
    if ("const" in schema) return listed([schema.const]);
    if (Array.isArray(schema.enum)) return listed(schema.enum);
    const implied = schema.properties ? "object" : schema.items ? "array" : "string";
    const types = [schema.type ?? implied, ...(schema.nullable === true ? ["null"] : [])].flat();
    return union(types.map((type) => this.#ofType(type, schema, within)));
  }

  #ofType(type: unknown, schema: Fields, within: readonly string[]): Domain {
    if (type === "null") return listed([null]);
    if (type === "boolean") return listed([false, true]);
    if (type === "integer" || type === "number") return numbers(schema, type === "integer");
    if (type === "array") return this.#array(schema, within);
    return type === "object" ? this.#object(schema, within) : strings(schema);
  }

  #array(schema: Fields, within: readonly string[]): Domain {
    const tuple = schema.prefixItems ?? schema.items;
    if (!Array.isArray(tuple))
      return lists(this.read(schema.items, within), Number(schema.minItems ?? 0), Number(schema.maxItems ?? Infinity));
    const columns = tuple.map((item) => this.read(item, within));
    return { ...product(columns, (values) => values), whole: false };
  }

  #object(schema: Fields, within: readonly string[]): Domain {
    const declared = fieldsOf(schema.properties);
    const required = itemsOf(schema.required).map(String);
    const extra = schema.additionalProperties;
    const open = OPENERS.some((name) => schema[name]) || (!schema.properties && extra !== false);
    const names = [...new Set([...Object.keys(declared), ...required])];
    // A record, whose keys are free, gets one.
    if (names.length === 0 && isRecord(extra)) names.push("a");
    const columns = names.map((name) => {
      const values = this.read(Object.hasOwn(declared, name) ? declared[name] : extra, within);
      return required.includes(name) ? values : union([listed([undefined]), values]);
    });
    const objects = product(columns, (values) =>
      Object.fromEntries(names.flatMap((name, index) => (values[index] === undefined ? [] : [[name, values[index]]]))),
    );
    return { ...objects, whole: objects.whole && !open };
  }

  /** Only a JSON Pointer into the same schema can be followed. */
  #resolve(reference: string): unknown {
    const [start, ...path] = reference.split("/");
    const key = (part: string): string => part.replaceAll("~1", "/").replaceAll("~0", "~");
    return start === "#" ? path.reduce((node, part) => Object(node)[key(part)], this.#root) : undefined;
  }
}

export function domainOf(schema: unknown): Domain {
  return new Reader(schema).read(schema, []);
}
