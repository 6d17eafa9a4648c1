"""Writes out Bayes' rule for a string, for people and as JSON."""

from decimal import MIN_EMIN, Context, Decimal
from math import exp, inf, isfinite
from typing import Any

from spamd.message.inert import inert
from spamd.models.bayes import logit
from spamd.models.strings import StringModel, Working
from spamd.reports.wording import clipped

MAX_FACTORS = 12  # a longer product is given only as its result


def working_json(working: Working) -> dict[str, Any]:
    """JSON has no infinity, so the log of zero is null."""
    logs = {
        "log_likelihood": working.log_likelihood,
        "log_null_likelihood": working.log_null_likelihood,
        "log_evidence": working.log_evidence,
        "log_odds": logit(working.prior) + working.log_likelihood - working.log_null_likelihood,
    }
    return {
        "string": working.string,
        "likelihood": exp(working.log_likelihood),
        "null_likelihood": exp(working.log_null_likelihood),
        "evidence": exp(working.log_evidence),
        "probability": exp(working.log_posterior),
        **{key: value if isfinite(value) else None for key, value in logs.items()},
    }


def working_text(model: StringModel, working: Working) -> str:
    string, prior, terms, *logs = working
    likelihood, null, evidence, posterior = map(_number, logs)
    product = " * ".join(map(_number, terms)) + " = " if 1 < len(terms) <= MAX_FACTORS else ""
    lines = [
        clipped(string, 72),
        f"likelihood  {product}{likelihood}",
        f"null        (1/{len(model.alphabet)})^{len(string)} = {null}",
        f"evidence    {prior:g} * {likelihood} + {1 - prior:g} * {null} = {evidence}",
        f"posterior   {prior:g} * {likelihood} / {evidence} = {posterior}",
    ]
    if -inf in terms:
        at = terms.index(-inf)
        lines.append(
            f"{model.kind} has never seen {inert(string[at])} (symbol {at + 1}) in that context; "
            "--smoothing 1 would give it a chance."
        )
    return "\n  ".join(lines)


def _number(log_value: float) -> str:
    """Decimals reach far below the smallest float."""
    if log_value > -700 or log_value == -inf:
        return f"{exp(log_value):.4g}"
    return f"{Context(prec=4, Emin=MIN_EMIN).exp(Decimal(log_value)):g}"
