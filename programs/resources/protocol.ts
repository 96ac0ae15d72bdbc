// How a resource serves the connections that a program makes to something outside its run, such as a database.

/** The program's end of a connection. TLS is left out: a client that starts it goes on with the same plain bytes. */
export interface Client {
  /** The bytes arrive within the step under way. */
  write(bytes: Uint8Array): void;
  end(): void;
}

/** The resource's end. It hears what the program does in the same step. */
export interface Served {
  data(bytes: Buffer): void;
  /** The program has closed the connection, exited or crashed. It is not called when the execution is over. */
  closed(): void;
}

export interface Protocol {
  /** Whether a connection that begins with these bytes is one of its own. */
  recognises(first: Buffer): boolean;
  /** The first bytes follow, through `data`. */
  accept(client: Client): Served;
}
