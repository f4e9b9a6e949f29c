from tests.support.web_server import filler

ANNEXES = "".join(f"<h2>Annex {n}</h2><p>{filler(n, 60)}</p>" for n in range(6))
QUOTAS = """<table><tr><th>Resource<th>Default<th>Adjustable
<tr><td>Maximum number of buckets<td>120<td>Yes<tr><td>Maximum number of snapshots<td>7,500<td>No</table>"""
BODIES = {
    "Annual leave": f"<p>This page covers time off.{ANNEXES}<h2 id=days>Entitlement</h2>"
    "<p>Employees get 28 working days of paid holiday a year.",
    "Storage quotas": QUOTAS,
    "Payroll": "<p>Tax forms are in the portal. Salaries are paid on the 25th of each month.",
    "Laptops": f"<p>{filler('laptop', 120)}<p>If a laptop is stolen, call the &lt;b&gt;help desk on 4471 at once.",
    "Printers": "<p>To clear a paper jam:<ol><li>Open the tray.<li>Pull the sheet out.</ol><h2>Toner</h2><p>Black.",
    "Backups": "<p>Restore a backup with this command:<pre>vault restore \\\n  --latest</pre>",
}


def page(title, body, lang="en"):
    return f"<html lang={lang}><title>{title}</title><main><h1>{title}</h1>{body}</main>"


HANDBOOK = {f"/{title.split()[-1].lower()}": page(title, body) for title, body in BODIES.items()}
