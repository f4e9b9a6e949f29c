// node provider.js PORT REDIRECT_URI CLAIMS_FILE. Its sign-in form takes any subject, with any password.
import { readFileSync } from "node:fs";
import Provider from "oidc-provider";

const [port, redirectUri, claimsFile] = process.argv.slice(2);

new Provider(`http://localhost:${port}`, {
  clients: [{ client_id: "orbweave", client_secret: "a secret", redirect_uris: [redirectUri] }],
  pkce: { required: () => true },
  claims: { profile: ["preferred_username"], email: ["email"], groups: ["groups"] },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, ...JSON.parse(readFileSync(claimsFile, "utf8"))[sub] }),
  }),
}).listen(port, "127.0.0.1");
