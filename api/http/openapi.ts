import swagger from '@fastify/swagger';
import swaggerUi from '@fastify/swagger-ui';
import type { FastifyInstance } from 'fastify';
import { namedAnswers } from './answers.js';

const description = `
Times are ISO 8601 in UTC, and money is an integer in the currency's minor unit. Every command is safe to
repeat under its \`Idempotency-Key\`. Errors are RFC 9457 problem details with a \`code\`; 429 and 503 carry \`Retry-After\`.

### WebSockets

The token goes in the \`Authorization\` header or in \`?access_token=\`. Messages are JSON with a \`type\`.
The server sends the current state, then \`synced\`, then every change.

| Route | Client sends | Server sends |
|---|---|---|
| \`/v1/driver/heartbeat\` | \`heartbeat {lat, lng, ts?, speed?, heading?, accuracy?}\` | \`driver\`, \`offer\`, \`ride\`, \`suggestion\` |
| \`/v1/rider/events\` | nothing | \`ride\`, \`position {rideId, position, heading, etaSeconds}\` |
| \`/v1/operator/events\` | \`watch {bounds: {south, west, north, east}, batch?}\` | \`driver\`, \`offer\`, \`ride\`, \`position {driverId, status, rideId, position}\` |

Each \`watch\` is answered with the state of that part of the map and \`synced\`. An operator hears of each car at
most once a second, and once more when it leaves the bounds. With \`batch: true\`, each second's positions
come as one \`positions {items}\`.

A bad message gets \`error {code, detail}\`, and the socket stays open. \`reconnect {afterMs}\` announces a
shutdown: the socket is served for that long, and should then be replaced.
`.trim();

interface Operation {
  requestBody?: { required?: boolean; content: Record<string, { schema: { required?: string[] } }> };
}

/** A body whose fields are all optional may be left out. */
function markOptionalBodies(paths: Record<string, Record<string, Operation>>): void {
  for (const { requestBody } of Object.values(paths).flatMap((path) => Object.values(path))) {
    if (requestBody)
      requestBody.required = Boolean(requestBody.content['application/json']?.schema.required?.length);
  }
}

/** Before any route, since the document is gathered as they are added. */
export async function addOpenApi(app: FastifyInstance): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Hailstream', version: '1', description },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer', bearerFormat: 'JWT' } } },
    },
    refResolver: { buildLocalReference: (schema) => schema.$id as string },
    transformObject: (document) => {
      if (!('openapiObject' in document)) return document.swaggerObject;
      markOptionalBodies(document.openapiObject.paths as Record<string, Record<string, Operation>>);
      return document.openapiObject;
    },
  });
  for (const [$id, schema] of Object.entries(namedAnswers)) app.addSchema({ $id, ...schema });
  await app.register(swaggerUi, {
    routePrefix: '/docs',
    validatorUrl: false,
    uiConfig: { layout: 'BaseLayout' },
    theme: { title: 'Hailstream API' },
  });
  app.get('/openapi.json', { schema: { hide: true } }, async () => app.swagger());
}
