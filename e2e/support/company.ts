import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';

export const ISSUER = 'https://login.example.com';
export const WEBHOOK_SECRETS = [1, 2].map(() => `whsec_${randomBytes(32).toString('base64')}`);

/** A company's own servers: its OIDC issuer's keys, and the receivers of its webhooks. */
export async function startCompany() {
  const [keys, posts, scripts] = [[], [], new Map()];
  const server = createServer(async (request, response) => {
    if (request.url === '/jwks') return response.end(JSON.stringify({ keys }));
    if (request.url === '/broken') return response.writeHead(500).end();
    const raw = await text(request);
    const body = JSON.parse(raw);
    const tenant = body.tenant ?? /^\[(.*?)\]/.exec(body.text)[1];
    const post = { path: request.url, headers: request.headers, raw, body, tenant };
    posts.push(post);
    const [status, headers] = (await scripts.get(tenant)?.(post)) ?? [204];
    return response.writeHead(status, headers).end();
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;

  async function newSigner({ isPublished = true } = {}) {
    const [{ publicKey, privateKey }, kid] = [await generateKeyPair('ES256'), randomUUID()];
    if (isPublished) keys.push({ ...(await exportJWK(publicKey)), kid });
    return (claims) =>
      new SignJWT({
        iss: ISSUER,
        aud: 'belay',
        exp: Math.floor(Date.now() / 1000) + 600,
        ...claims,
      })
        .setProtectedHeader({ alg: 'ES256', kid: isPublished ? kid : keys[0].kid })
        .sign(privateKey);
  }

  const issuer = {
    issuer: ISSUER,
    audience: 'belay',
    jwksUrl: `${origin}/jwks`,
    tenantClaim: 'org.id',
    nameClaim: 'email',
    roles: { approver: ['finance', 'cfo'], viewer: ['staff'] },
  };
  const endUsers = { agents: ['support'], contextClaims: ['plan'] };
  const customers = {
    ...issuer,
    audience: 'customers',
    nameClaim: 'sub',
    roles: undefined,
    endUsers,
  };
  const tenants = ['hooked-*'];
  const approvals = ['approval.pending', 'approval.escalated'];
  const events = [...approvals, 'run.ended', 'budget.threshold', 'breaker.open', 'tool.unclaimed'];
  const signed = { secretEnv: 'TEST_WEBHOOK_SECRET', tenants };
  return {
    posts,
    scripts,
    newSigner,
    token: await newSigner(),
    environment: {
      TEST_WEBHOOK_SECRET: WEBHOOK_SECRETS.join(' '),
      TEST_SLACK_URL: `${origin}/slack`,
    },
    config: {
      oidc: [issuer, { ...issuer, audience: 'broken', jwksUrl: `${origin}/broken` }, customers],
      unclaimedAfterSeconds: 5,
      webhooks: {
        plain: { url: `${origin}/plain`, events, ...signed },
        mcp: { url: `${origin}/mcp`, events: ['mcp.quarantined'], ...signed },
        failures: {
          url: `${origin}/failures`,
          events: ['run.ended'],
          when: 'event.data.status == "failed"',
          ...signed,
        },
        slack: {
          urlEnv: 'TEST_SLACK_URL',
          format: 'slack',
          events,
          tenants,
          includeArguments: true,
        },
      },
    },
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}
