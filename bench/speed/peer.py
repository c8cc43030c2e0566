"""The rules of orders.yaml in pandera, read with pyarrow or openpyxl. Prints the failed rows of each rule that has any.

pandera takes no profile. With --profile, pandas adds the one that Weir takes.
"""

import json
import sys
import zipfile

import pandas as pd
import pandera.pandas as pa
import pyarrow
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet
from pandera.pandas import Check, Column


def read_table(path):
    if ".jsonl" in path:
        return pyarrow.json.read_json(path)
    if path.endswith(".parquet"):
        return pyarrow.parquet.read_table(path)
    source = zipfile.ZipFile(path).open("orders.csv") if path.endswith(".zip") else path
    options = pyarrow.csv.ConvertOptions(column_types={"zip": pyarrow.string()})
    return pyarrow.csv.read_csv(source, convert_options=options)


path = sys.argv[1]
if path.endswith(".xlsx"):
    orders = pd.read_excel(path, dtype={"zip": "string[pyarrow]"})
else:
    text_type = {pyarrow.string(): pd.StringDtype("pyarrow")}
    orders = read_table(path).to_pandas(types_mapper=text_type.get, date_as_object=False)


def filled(rule):
    return Check(lambda values: values.notna(), ignore_na=False, error=rule)


def column(*checks):
    return Column(checks=list(checks), nullable=True)


schema = pa.DataFrameSchema(
    {
        "order_id": column(filled("id_filled"), Check(lambda ids: ~ids.duplicated(), error="id_unique")),
        "customer_id": column(
            filled("customer_filled"),
            Check(lambda _: ~orders.duplicated(["customer_id", "created_at"]), error="pair_unique"),
        ),
        "email": column(filled("email_filled"), Check.str_matches(r"^[\w.+-]+@[\w.-]+\.[a-z]{2,}$", error="email_form")),
        "status": column(
            filled("status_filled"), Check.isin(["NEW", "PAID", "SHIPPED", "RETURNED"], error="status_known")
        ),
        "country": column(
            Check.isin(["DE", "FR", "GB", "IN", "US", "BR", "JP", "ES"], error="country_known"),
            Check.str_length(2, 2, error="country_length"),
        ),
        "quantity": column(Check.in_range(1, 100, error="quantity_range")),
        "amount": column(
            Check.gt(0, error="amount_positive"),
            Check.lt(10000, error="amount_modest"),
            Check(lambda amount: amount.notna() | (orders.status != "PAID"), ignore_na=False, error="paid_has_amount"),
        ),
        "discount": column(
            Check.in_range(0, 0.5, error="discount_range"),
            Check(lambda discount: ~(discount > orders.amount), error="discount_below_amount"),
        ),
        "order_date": column(
            filled("date_filled"),
            Check.in_range(pd.Timestamp("2026-01-01"), pd.Timestamp("2026-12-31"), error="date_range"),
        ),
        "zip": column(Check.str_matches(r"^\d{5}$", error="zip_form")),
        "sku": column(Check.str_matches(r"^SKU-\d{6}$", error="sku_form")),
    }
)

try:
    schema.validate(orders, lazy=True, inplace=True)
    failed = {}
except pa.errors.SchemaErrors as errors:
    failed = errors.failure_cases.groupby("check").size().to_dict()

profile = {}
if "--profile" in sys.argv:
    for name, values in orders.items():
        statistics = ["count", "nunique"]
        if not pd.api.types.is_string_dtype(values):
            statistics += ["min", "max"]
        if pd.api.types.is_numeric_dtype(values):
            statistics += ["mean", "std"]
        profile[name] = values.agg(statistics).to_dict()

print(json.dumps({"rows": len(orders), "failed": failed, "profile": profile}, default=str))
