"""An OpenID Connect provider that answers as a test says: the way Keycloak, Entra or a broken gateway does."""

import json
import time
from urllib.parse import parse_qsl, urlsplit

from joserfc import jwt
from joserfc.jwk import ECKey

from tests.support.web_server import Answer
from tests.web.visitors import visitor


def as_json(value, status=200):
    return Answer(json.dumps(value), status, "application/json")


class ScriptedProvider:
    def __init__(self, site, path=""):
        self.site, self.issuer, self.user_info = site, site.url(path), {}
        self.refused_scopes, self.scopes = set(), []
        self.metadata = {
            "issuer": self.issuer,
            "id_token_signing_alg_values_supported": ["ES256"],
            "scopes_supported": ["openid", "profile", "email", "groups", "roles"],
            "jwks_uri": site.url("/keys"),
        } | {f"{name}_endpoint": site.url(f"/{name}") for name in ("authorization", "token", "userinfo")}
        self._key, self._claims = ECKey.generate_key(parameters={"kid": "1"}), {}
        site.answers |= {
            f"{path}/.well-known/openid-configuration": lambda _: as_json(self.metadata),
            "/keys": as_json({"keys": [self._key.as_dict(private=False)]}),
            "/token": self._token,
            "/userinfo": lambda _: as_json({"sub": self._claims["sub"]} | self.user_info),
        }
        self.settings = {"oidc_issuer": self.issuer, "oidc_client_id": "orbweave", "login_required": "on"}

    def sign_on(self, sub="ada", browser=None, **claims):
        """Returns the status of Orbweave's last answer, which is 302 if it has signed the browser in."""
        browser = browser or visitor()
        answer = browser.get("/accounts/oidc/")
        while answer.status_code == 302 and answer.url.startswith(self.site.origin):
            asked = dict(parse_qsl(urlsplit(answer.url).query))
            self.scopes.append(asked["scope"])
            self._claims = {"iss": self.issuer, "sub": sub, "aud": "orbweave", "nonce": asked["nonce"]} | claims
            reply = {"error": "invalid_scope"} if self.refused_scopes & set(asked["scope"].split()) else {"code": "1"}
            answer = browser.get("/accounts/oidc/callback", reply | {"state": asked["state"]})
        return answer.status_code

    def _token(self, asked):
        times = {"iat": int(time.time()), "exp": int(time.time()) + 600}
        id_token = jwt.encode({"alg": "ES256", "kid": "1"}, self._claims | times, self._key)
        return as_json({"access_token": "access", "token_type": "Bearer", "id_token": id_token})
