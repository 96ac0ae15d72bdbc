/** Which named actors have ever registered each child's system ID, and which have asked for it in vain. */
export class SystemIds {
  readonly #uses = new Map<string, Record<"owners" | "askers", Set<string>>>();
  readonly #refuse: (reason: string) => never;

  constructor(refuse: (reason: string) => never) {
    this.#refuse = refuse;
  }

  isOwned(id: string): boolean {
    return Boolean(this.#uses.get(id)?.owners.size);
  }

  /** In one real system the asker would find the child. Here families are apart, so that is refused. */
  note(id: string, role: "owners" | "askers", actor: string): void {
    const use = this.#uses.get(id) ?? { owners: new Set<string>(), askers: new Set<string>() };
    this.#uses.set(id, use);
    use[role].add(actor);
    const [owner] = use.owners;
    if (owner !== undefined && [...use.askers].some((asker) => !use.owners.has(asker))) {
      this.#refuse(
        `the system ID "${id}" belongs to a child of "${owner}", which other actors cannot reach. Make it a named actor.`,
      );
    }
  }
}
