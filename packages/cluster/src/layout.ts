import { join, resolve } from "node:path";

/** The files of one cluster. They share a folder so that one rename creates them all. */
export interface Layout {
  root: string;
  data: string;
  password: string;
  port: string;
  log: string;
}

export function layoutAt(root: string): Layout {
  return {
    root,
    data: join(root, "data"),
    password: join(root, "password"),
    port: join(root, "port"),
    log: join(root, "server.log"),
  };
}

export function layoutInside(dir: string): Layout {
  return layoutAt(resolve(dir, "cluster"));
}
