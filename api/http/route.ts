import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { type Static, type TObject, type TSchema, Type } from 'typebox';
import { system } from '../../schemas/entities.js';
import { InputError } from '../../schemas/input-error.js';
import type { Actor, CommandKey } from '../../schemas/types.generated.js';
import { validated } from '../../schemas/validation.js';
import type { Caller } from '../auth/verifier.js';
import type { ProblemCode } from '../problems.js';
import { problemAnswers } from './answers.js';
import {
  type CommandHeaders,
  commandKey,
  headersSchema,
  idempotencyKeyIn,
  versionIn,
} from './command-headers.js';
import { type RouteAccess, callerOf } from './guard.js';

export interface RouteCall<Body, Query, Params> {
  readonly caller: Caller;
  readonly actor: Actor;
  readonly body: Body;
  readonly query: Query;
  readonly params: Params;
  /** As it came, and empty if none did. */
  readonly idempotencyKey: string;
  readonly key: CommandKey | null;
  readonly ifVersion: number | null;
  readonly request: FastifyRequest;
  readonly reply: FastifyReply;
}

/** One declaration gives the route its guard, its validation and its entry in the OpenAPI document. */
export interface RouteDefinition<B extends TSchema, Q extends TObject, P extends TObject>
  extends RouteAccess, CommandHeaders {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly url: string;
  readonly operationId: string;
  readonly tag: 'Rides' | 'Drivers' | 'Fleet' | 'Administration';
  readonly summary: string;
  readonly description?: string;
  readonly body?: B;
  /** What the document shows instead, where the handler checks more than `body` does. */
  readonly documentedBody?: TSchema;
  /** Replaces the usual limit. */
  readonly maxBodyBytes?: number;
  readonly query?: Q;
  readonly params?: P;
  readonly status?: 201 | 202 | 204;
  readonly answer: TSchema;
  /** Those that it can give besides the ones that every route can. */
  readonly problems?: readonly ProblemCode[];
  readonly handle: (call: RouteCall<Static<B>, Static<Q>, Static<P>>) => Promise<unknown>;
}

function checker<S extends TSchema>(schema: S | undefined, subject: string): (value: unknown) => Static<S> {
  if (!schema) return () => ({}) as Static<S>;
  return (value) => validated(schema, value, subject);
}

/** A query is all text, so numbers and lists are read from it. An empty parameter counts as left out. */
function typedQuery(schema: TObject, query: Record<string, string | string[]>): Record<string, unknown> {
  const given = Object.entries(query).filter(([, value]) => value !== '');
  return Object.fromEntries(
    given.map(([name, value]): [string, unknown] => {
      const field = schema.properties[name];
      if (Type.IsArray(field)) return [name, [value].flat().flatMap((each) => each.split(','))];
      if (Array.isArray(value)) throw new InputError(`Query: ${name} is given more than once.`);
      if (Type.IsBoolean(field) && /^(true|false)$/.test(value)) return [name, value === 'true'];
      const isNumeric = (Type.IsNumber(field) || Type.IsInteger(field)) && /^[-+.\de]+$/i.test(value);
      return [name, isNumeric ? Number(value) : value];
    }),
  );
}

export function addRoute<
  B extends TSchema = TObject,
  Q extends TObject = TObject,
  P extends TObject = TObject,
>(app: FastifyInstance, route: RouteDefinition<B, Q, P>): void {
  const { method, url, roles, needsAdmin = false, operationId, summary, query, params, status = 200 } = route;
  const checkBody = checker(route.body, 'Body');
  const checkQuery = checker(query, 'Query');
  const checkParams = checker(params, 'Path');
  const headers = headersSchema(route);
  const problems = [
    ...(route.problems ?? []),
    ...(route.key ? (['idempotency-key-reused'] as const) : []),
    ...(route.versioned ? (['version-conflict'] as const) : []),
  ];
  const who = `For: ${roles.join(', ')}${needsAdmin ? ', with the scope `admin`' : ''}.`;

  app.route({
    method,
    url,
    bodyLimit: route.maxBodyBytes,
    config: { access: { roles, needsAdmin } },
    schema: {
      operationId,
      summary,
      description: route.description ? `${route.description}\n\n${who}` : who,
      tags: [route.tag],
      security: [{ token: [] }],
      ...{ 'x-roles': roles },
      ...(headers && { headers }),
      ...(route.body && { body: route.documentedBody ?? route.body }),
      ...(query && { querystring: query }),
      ...(params && { params }),
      response: { [status]: { description: summary, ...route.answer }, ...problemAnswers(problems) },
    },
    // Fastify's own validator would coerce types, and its serializer would drop fields without a word.
    validatorCompiler: () => () => true,
    serializerCompiler: () => (value) => JSON.stringify(value),
    handler: async (request, reply) => {
      const caller = callerOf(request);
      const { role, id } = caller;
      const idempotencyKey = idempotencyKeyIn(request.headers, route);
      const given = {
        params: checkParams(request.params),
        query: checkQuery(query && typedQuery(query, request.query as Record<string, string | string[]>)),
        body: checkBody(request.body ?? {}),
      };
      const answer = await route.handle({
        ...given,
        request,
        reply,
        caller,
        // A tracker's one route commands nothing.
        actor: role === 'tracker' ? system : { role, id },
        idempotencyKey,
        key: commandKey(idempotencyKey, [role, id, operationId, given.params], given.body),
        ifVersion: route.versioned ? versionIn(request.headers) : null,
      });
      return reply.code(status).header('cache-control', 'no-store').send(answer);
    },
  });
}
