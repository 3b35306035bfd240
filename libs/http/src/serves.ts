import { type AnswerOf, type Route, type RouteName, ROUTES } from '@belay/messages';
import {
  applyDecorators,
  HttpCode,
  type PipeTransform,
  RequestMapping,
  RequestMethod,
  UsePipes,
} from '@nestjs/common';
import { parsed } from './params.ts';

/** An interface has no index signature, so it would not pass for any JSON object. */
type Fitting<Answer> = Record<string, unknown> extends Answer ? object : Answer;

/** It gives nothing if it answers through the reply, and text for another media type. */
type Handler<Answer> = (
  ...args: never[]
) => Answer | Promise<Fitting<Answer> | string> | Promise<void>;

function parserOf(name: RouteName): PipeTransform {
  const route: Route = ROUTES[name];
  return {
    transform(value: unknown, metadata): unknown {
      if (metadata.type !== 'body' && metadata.type !== 'query') return value;
      if (Buffer.isBuffer(value)) return value;
      const schema = route[metadata.type];
      if (!schema) throw new Error(`${name} declares no ${metadata.type}.`);
      return parsed(schema).transform(value, metadata);
    },
  };
}

/** Makes a controller's method the handler of an entry of `ROUTES`, whose schemas parse its `@Body()` and `@Query()`. */
export function Serves<Name extends RouteName>(
  name: Name,
): <Method extends Handler<AnswerOf<Name>>>(
  target: object,
  key: string,
  descriptor: TypedPropertyDescriptor<Method>,
) => void {
  const [method, path] = name.split(' ') as [keyof typeof RequestMethod, string];
  return applyDecorators(
    RequestMapping({ method: RequestMethod[method], path }),
    HttpCode(200),
    UsePipes(parserOf(name)),
  );
}
