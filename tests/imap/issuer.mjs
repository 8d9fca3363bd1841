// An OAuth issuer on loopback: node issuer.mjs PORT FOLDER FLOW. Anyone may sign in as anyone.
import { readFileSync } from "node:fs";
import { createServer } from "node:https";

const [port, folder, flow] = process.argv.slice(2);
const { default: Provider } = await import("/opt/oidc-provider/node_modules/oidc-provider/lib/index.js");
const byDevice = flow === "device";
const grants = byDevice ? ["urn:ietf:params:oauth:grant-type:device_code"] : [];
const provider = new Provider(`https://127.0.0.1:${port}`, {
  clients: [
    {
      client_id: "app",
      application_type: "native",
      token_endpoint_auth_method: "none",
      grant_types: [...grants, "authorization_code", "refresh_token"],
      response_types: ["code"],
      redirect_uris: ["http://127.0.0.1"],
    },
    { client_id: "dovecot", client_secret: "word", grant_types: [], response_types: [] },
  ],
  features: {
    deviceFlow: { enabled: byDevice },
    introspection: { enabled: true },
    revocation: { enabled: true },
  },
  pkce: { required: () => true },
  rotateRefreshToken: true,
});
const [key, cert] = ["key", "certificate"].map((name) => readFileSync(`${folder}/${name}.pem`));
createServer({ key, cert }, provider.callback()).listen(port, "127.0.0.1");
