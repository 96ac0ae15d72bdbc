/** Node's own `fetch`, as a module has it that loads before stopcheck. Import this file first. */
export const nativeFetch = fetch;
