// node provider.js PORT REDIRECT_URI CLAIMS_FILE. Its sign-in form takes any subject, with any password.
import { readFileSync } from "node:fs";
import Provider from "oidc-provider";

const [port, redirectUri, claimsFile] = process.argv.slice(2);

const provider = new Provider(`http://localhost:${port}`, {
  clients: [{ client_id: "orbweave", client_secret: "a secret", redirect_uris: [redirectUri] }],
  pkce: { required: () => true },
  claims: { profile: ["preferred_username"], email: ["email"], groups: ["groups"] },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, ...JSON.parse(readFileSync(claimsFile, "utf8"))[sub] }),
  }),
});
// Its forms import a font from the internet, and it has no icon.
provider.use(async (context, next) => {
  await next();
  if (typeof context.body === "string") context.body = context.body.replace(/@import url\(.*?\);/g, "");
  if (context.path === "/favicon.ico") context.status = 204;
});
provider.listen(port, "127.0.0.1");
