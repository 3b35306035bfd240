export type Schema = Record<string, unknown>;

/** How one argument is written, in OpenAPI's words. The style `json` stands for a parameter's `content`. */
export interface Parameter {
  /** The argument's name, which is its own unless another has that too. */
  key: string;
  name: string;
  in: 'path' | 'query' | 'header';
  style: string;
  explode: boolean;
}

export interface Body {
  mediaType: string;
  /** The argument that holds it. Without one, its fields are all arguments that no parameter takes. */
  key?: string;
  isRequired: boolean;
  /** Of a form's fields. */
  encoding?: Record<string, Pick<Parameter, 'style' | 'explode'>>;
}

/** All that decides which request a call's arguments become. */
export interface Route {
  method: string;
  /** With `{name}` for each parameter. */
  path: string;
  parameters: Parameter[];
  body?: Body;
  /** The arguments that no parameter takes go into the query. */
  hasOpenQuery?: boolean;
}

export interface Operation {
  id: string;
  description?: string;
  inputSchema: Schema;
  route: Route;
  /** The paths of other operations that a value could spell, as `/users/me` beside `/users/{id}`. */
  rivals: string[];
  /** Why it cannot be a tool. */
  problem?: string;
}

export const PLACEHOLDER = /\{([^{}/]+)\}/g;
export const MULTIPART = 'multipart/form-data';
export const FORM = 'application/x-www-form-urlencoded';

export const isJsonType = (mediaType: string): boolean =>
  /^application\/([\w.-]+\+)?json *(;|$)/i.test(mediaType);
