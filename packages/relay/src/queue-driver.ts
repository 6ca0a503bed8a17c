import { EventEmitter } from "node:events";
import pg from "pg";

/**
 * Keeps a connection of BullMQ's from ending the process. BullMQ listens for a client's errors only after it has
 * awaited the login, and no longer once it closes it, so a backend that dies just then is an uncaught exception.
 * It has no option for the class of its LISTEN client, hence the prototype. Nothing is hidden: the client's queries
 * still fail, and BullMQ then connects again.
 */
export function ignoreUnheardDriverErrors(): void {
  pg.Client.prototype.emit = function (this: pg.Client, event: string | symbol, ...details: unknown[]): boolean {
    if (event === "error" && this.listenerCount(event) === 0) return false;
    return EventEmitter.prototype.emit.call(this, event, ...details);
  };
}
