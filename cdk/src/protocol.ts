// What `liftoff build --format result` reads and prints. docs/reference/build-result.md describes both.

export const VERSION = 1;

export type Json = string | number | boolean | null | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

/** Text of which some is not known yet: its pieces, joined. */
export type Value = Piece[];
export type Piece = { text: string } | { ref: string } | { base64: Value } | { function: Json };

export interface Request {
  readonly version: number;
  readonly refs: Record<string, Value>;
  readonly secret_refs: string[];
  readonly secrets: Record<string, Secret>;
  readonly report: Report;
  readonly launcher?: { id: string; resource: JsonObject };
  readonly discover: boolean;
  readonly timeout?: string;
  readonly parts: Part[];
  readonly assets: Value;
  readonly agents: string[];
}

export interface Secret {
  readonly secretsmanager?: Value;
  readonly ssm?: Value;
  readonly kms_key?: Value;
}

export interface Report {
  readonly s3?: Value;
  readonly log_group?: Value;
  readonly kms_key?: Value;
}

export interface Part {
  readonly name: string;
  readonly content: Value;
  readonly type?: string;
  readonly commands: boolean;
}

export interface Result {
  readonly version: number;
  readonly liftoff: string;
  readonly user_data: Value;
  readonly policies: Policies;
  readonly grants: Grant[];
  readonly assets: Asset[];
  readonly findings: Finding[];
}

export interface Policies {
  readonly CreationPolicy?: JsonObject;
  readonly UpdatePolicy?: JsonObject;
}

export interface Grant {
  readonly actions: string[];
  readonly resources: Value[];
  readonly conditions?: Record<string, Record<string, Value>>;
}

export interface Asset {
  readonly name: string;
  readonly sha256: string;
  readonly agent?: string;
}

export interface Finding {
  readonly rule: string;
  readonly severity: 'error' | 'warning' | 'note';
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly message: string;
  readonly hint: string;
}
