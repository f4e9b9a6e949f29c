"""Why a URL is in its state. Code decides by these; the sentence stored beside each is only for people."""

from enum import StrEnum


class Reason(StrEnum):
    """The values are stored, so none may be renamed. A new one needs no migration."""

    NONE = ""

    # The request got no usable answer.
    PRIVATE_ADDRESS = "private_address"
    DNS = "dns"
    CONNECTION = "connection"
    PROXY = "proxy"
    CERTIFICATE = "certificate"
    TLS = "tls"
    TIMEOUT = "timeout"
    NOT_HTTP = "not_http"
    BAD_COMPRESSION = "bad_compression"
    CUT_OFF = "cut_off"
    HOST_DOWN = "host_down"
    RATE_LIMITED = "rate_limited"
    ROBOTS_UNAVAILABLE = "robots_unavailable"
    ROBOTS_BAN = "robots_ban"
    SIGN_IN_FAILED = "sign_in_failed"
    SIGNS_OUT = "signs_out"
    ACTS = "acts"

    # The answer is not the page.
    HTTP_STATUS = "http_status"  # `Url.status` says which
    REDIRECT = "redirect"
    BAD_REDIRECT = "bad_redirect"
    REDIRECT_LOOP = "redirect_loop"
    TOO_MANY_REDIRECTS = "too_many_redirects"
    ERROR_PAGE = "error_page"
    ROBOT_CHECK = "robot_check"
    NEEDS_SIGN_IN = "needs_sign_in"
    DENIED = "denied"  # by a source
    WRONG_PASSWORD = "wrong_password"

    # The page could not be read.
    UNSUPPORTED_TYPE = "unsupported_type"
    TOO_LARGE = "too_large"
    DAMAGED = "damaged"
    LOCKED = "locked"
    OVER_BUDGET = "over_budget"
    UNREADABLE = "unreadable"
    NO_OCR = "no_ocr"
    NO_OCR_LANGUAGE = "no_ocr_language"
    OCR_PENDING = "ocr_pending"
    NEEDS_JAVASCRIPT = "needs_javascript"
    NO_BROWSER = "no_browser"
    RENDER_FAILED = "render_failed"
    INTERNAL_ERROR = "internal_error"
    CRASHES_THE_CRAWLER = "crashes_the_crawler"

    # It was read, and is not a result of its own.
    NOINDEX = "noindex"
    EXPIRED = "expired"
    NO_TEXT = "no_text"
    NOT_AN_ARTICLE = "not_an_article"
    LISTING = "listing"
    NO_LISTING = "no_listing"
    ONLY_CHECKED = "only_checked"
    COPY = "copy"
    TAKEN_DOWN = "taken_down"
    LEFT_OUT = "left_out"  # by a change to its site's rules
