"""What an operator can do about each reason that keeps a page out of the index."""

from searchsite.reasons import Reason

RETRIED = "It is tried again by itself; “Crawl now” on the site's page tries at once."
CREDENTIALS = "Give the site credentials in its settings."
ASK_THE_OWNER = "Ask the site's owner to allow Orbweave's user agent, or to supply the site in a file."

BY_STATUS = {
    401: CREDENTIALS,
    403: "Give the site credentials in its settings, or have it allow Orbweave's user agent.",
    404: "Correct the links to it, or put the page back.",
    407: "Give the proxy's user and password in the site's settings.",
    410: "The site says that it was removed for good.",
    429: "Give the site a longer delay in its settings.",
}
BY_CODE: dict[str, str] = {
    Reason.PRIVATE_ADDRESS: "A crawl reaches a private address only from a seed on it: add that host as a site.",
    Reason.DNS: "Check that this machine can look up the host's name.",
    Reason.CONNECTION: RETRIED,
    Reason.PROXY: "Check the proxy in the site's settings, or in this machine's environment.",
    Reason.CERTIFICATE: "If the site has a private CA, give its certificate in the site's settings.",
    Reason.TLS: "Check that the server speaks https on that port.",
    Reason.TIMEOUT: RETRIED,
    Reason.NOT_HTTP: "Check the URL's scheme and port.",
    Reason.BAD_COMPRESSION: RETRIED,
    Reason.CUT_OFF: RETRIED,
    Reason.HOST_DOWN: RETRIED,
    Reason.RATE_LIMITED: BY_STATUS[429],
    Reason.ROBOTS_UNAVAILABLE: "Nothing is fetched from a host until its robots.txt can be read.",
    Reason.ROBOTS_BAN: "Only the site's owner can change that, or supply the site in a file.",
    Reason.BAD_REDIRECT: "Only the site's owner can correct the redirect.",
    Reason.REDIRECT_LOOP: "If the site sends visitors to a sign-in page, give it credentials in its settings.",
    Reason.TOO_MANY_REDIRECTS: "Only the site's owner can shorten the chain.",
    Reason.ERROR_PAGE: "The site shows the same for addresses that it does not have.",
    Reason.ROBOT_CHECK: ASK_THE_OWNER,
    Reason.NEEDS_SIGN_IN: "Give the sign-in form's URL, a user and a password in the site's settings.",
    Reason.WRONG_PASSWORD: "Correct “Sign in as” in the site's settings.",
    Reason.DENIED: "Let the account that Orbweave reads the source with read it.",
    Reason.SIGN_IN_FAILED: "Check the sign-in form's URL in the site's settings.",
    Reason.SIGNS_OUT: "A crawl with credentials never follows such a link.",
    Reason.ACTS: "A crawl with credentials leaves such links. If it is only a page, add it as a site with depth 0.",
    Reason.UNSUPPORTED_TYPE: "Orbweave reads web pages, text, Markdown, CSV, PDF, RTF, EPUB and office files.",
    Reason.TOO_LARGE: "Split the file, or publish a smaller copy.",
    Reason.DAMAGED: "Check that it opens in its own program, and save it again from there.",
    Reason.LOCKED: "Publish a copy that has no password.",
    Reason.OVER_BUDGET: "Each page may take only so much time and memory. Split it, or publish a simpler copy.",
    Reason.NO_OCR: "Install Tesseract (apt install tesseract-ocr), and the site's next pass reads the scans.",
    Reason.NO_OCR_LANGUAGE: "Install that package, and the site's next pass reads the scans again.",
    Reason.OCR_PENDING: "That follows by itself; “Crawl now” on the site's page starts it at once.",
    Reason.NEEDS_JAVASCRIPT: "Set “Render” in the site's settings to have such pages opened in a browser.",
    Reason.RENDER_FAILED: "Check that the page finishes loading in a browser.",
    Reason.CRASHES_THE_CRAWLER: "It is left out so that the rest of the site can be crawled.",
    Reason.INTERNAL_ERROR: "This is probably a bug in Orbweave: the crawl's log has the error.",
    Reason.NOINDEX: "If the site is yours, remove that mark, or set the site's option `noindex` to ignore.",
    Reason.EXPIRED: "Only the site's owner can take unavailable_after off the page.",
    Reason.NO_TEXT: "If it is a scan, check that it is sharp, and that Tesseract has its language.",
    Reason.NOT_AN_ARTICLE: "A news site indexes only articles.",
    Reason.LISTING: "The pages that it lists are crawled.",
}


def advice_for(code: str, status: int | None) -> str:
    if code == Reason.HTTP_STATUS and status:
        return BY_STATUS.get(status, RETRIED if status >= 500 else "")
    return BY_CODE.get(code, "")
